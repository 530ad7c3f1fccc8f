#pragma once

#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "lib/network/graph.hpp"
#include "lib/policy/binding.hpp"

namespace lpcheck {

/// The value of `--action`: a tensor, a slice of it, the position of the greatest in either, or whether either exceeds
/// a threshold.
class ActionChoice {
 public:
  /// A tensor's own name may hold brackets, so a text that `is_tensor` accepts is taken whole.
  ActionChoice(const std::optional<std::string>& text, const std::function<bool(const std::string&)>& is_tensor);

  /// Empty while the choice among the outputs is still open.
  std::string tensor;

  /// The user says that the policy runs without its sampling.
  bool is_deterministic = false;

  [[nodiscard]] bool makes_choice() const { return argmax_ || threshold_; }
  /// The chosen part of the tensor's values.
  [[nodiscard]] Signal applied_to(Signal values) const;
  /// As `--action` takes it.
  [[nodiscard]] std::string text() const;

 private:
  struct Slice {
    std::size_t begin;
    std::optional<std::size_t> end;
  };
  std::optional<Slice> slice_;
  bool argmax_ = false;
  std::optional<double> threshold_;
};

/// Reads `--action-scale` into a range for each of so many actions.
std::vector<Binding::Range> parse_action_scale(const std::string& text, std::size_t actions);
/// Maps -1 to each range's low end, and 1 to its high end.
Signal scaled(Signal action, const std::vector<Binding::Range>& ranges);

}  // namespace lpcheck
