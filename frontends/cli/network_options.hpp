#pragma once

#include <optional>
#include <string>

#include "frontends/api/subject.hpp"
#include "frontends/cli/command.hpp"
#include "frontends/readers/output_file.hpp"
#include "lib/support/error.hpp"

namespace lpcheck::cli {

/// Adds `--policy`, and how it is tied to states, to a kind of command.
template <typename Base>
class WithNetwork : public Base {
 protected:
  using Base::Base;

  Option& add_network_options(std::string help) {
    Option& policy = this->add("--policy", "POLICY", path_, std::move(help));
    this->add("--layer", "TENSOR", source_.layer,
              "The program's layer (default: the last hidden one on the way to the action)");
    this->add("--action", "TENSOR", source_.action, "The ONNX tensor that is the action, if the wrong one is chosen");
    this->add("--state", "NAMES", mapping_.states,
              "The states in the order of the network's inputs (default: the program's)");
    this->add("--observation", "EXPRESSIONS", mapping_.observation,
              "The network's inputs in terms of the state, such as 'cos(theta),sin(theta),theta_dot'");
    this->add("--box", "x=LOW:HIGH,...", box_,
              "The states' ranges (default: the program's, or else the trace's extent)");
    return policy;
  }

  /// Nothing without `--policy`. `output` is a file that the command will write.
  [[nodiscard]] std::optional<NetworkRequest> network_request(const std::optional<std::string>& output) const {
    if (!path_ && (source_.layer || source_.action || mapping_.states || mapping_.observation || box_))
      refuse("--layer, --action, --state, --observation and --box need --policy");
    if (!path_) return std::nullopt;
    if (output) protect_inputs(*output, {&*path_, 1});
    return NetworkRequest{load_policy({*path_, source_.layer, source_.action}), mapping_, box_};
  }

 private:
  std::optional<std::string> path_;
  PolicySource source_;
  StateMapping mapping_;
  std::optional<std::string> box_;
};

}  // namespace lpcheck::cli
