#pragma once

#include <optional>
#include <string>

#include "frontends/cli/command.hpp"
#include "frontends/inputs/network_problem.hpp"
#include "lib/support/error.hpp"

namespace lpcheck::cli {

/// Adds `--policy`, and how it is tied to states, to a kind of command.
template <typename Base>
class WithNetwork : public Base {
 protected:
  using Base::Base;

  Option& add_network_options(std::string help) {
    Option& policy = this->add("--policy", "POLICY", path_, std::move(help));
    this->add_binding_options(binding_);
    this->add("--state", "NAMES", mapping_.states,
              "The states in the order of the network's inputs (default: the program's)");
    this->add("--observation", "EXPRESSIONS", mapping_.observation,
              "The network's inputs in terms of the state, such as 'cos(theta),sin(theta),theta_dot'");
    this->add("--box", "x=LOW:HIGH,...", box_,
              "The states' ranges (default: the program's, or else the trace's extent)");
    return policy;
  }

  /// Nothing without `--policy`.
  [[nodiscard]] std::optional<NetworkRequest> network_request() const {
    if (!path_ && (binding_.layer || binding_.any_for_onnx() || mapping_.states || mapping_.observation || box_))
      refuse("--layer, --action, --state, --observation, --box and the other options of a network need --policy");
    if (!path_) return std::nullopt;
    return NetworkRequest{load_policy(*path_, binding_), mapping_, box_};
  }

 private:
  std::optional<std::string> path_;
  BindingOptions binding_;
  StateMapping mapping_;
  std::optional<std::string> box_;
};

}  // namespace lpcheck::cli
