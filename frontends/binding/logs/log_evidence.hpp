#pragma once

#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "frontends/binding/binder.hpp"

/// What a log's own responses and actions show of a binding. They settle its guesses if the policy reproduces them, and
/// otherwise nothing passes.
namespace lpcheck {

/// Whether the column has a usual name for an action, as `a0`, `action`, `actions[0]` and `action_hip` have.
bool is_action_column(const std::string& column);

/// Takes part in a scan of the log. Its arguments must outlive it.
class LogEvidence {
 public:
  /// Adds what it reads to the scan's columns.
  LogEvidence(BoundInputs& bound, const NetworkRequest& request, const BindingContext& context, bool with_responses,
              std::vector<std::string>& columns);

  [[nodiscard]] bool has_something_to_compare() const { return comparison_.has_value(); }
  /// As a scan's visitor.
  [[nodiscard]] std::function<void()> visit(const Batch& batch);
  /// After the scan: sets the reproduction, and settles or adds to the binding's assumptions.
  void conclude();

 private:
  void settle(const Reproduction& found);

  BoundInputs& bound_;
  std::string log_name_;
  bool takes_any_driver_;
  std::optional<LogComparison> comparison_;
};

/// In a pass of its own.
void compare_with_log(BoundInputs& bound, const NetworkRequest& request, const BindingContext& context);

/// A proof about other responses than the log's would be about another network, so that is an InputError.
void require_recorded_responses(const BoundInputs& bound);
/// Throws an InputError if the formula names an action that the policy does not reproduce. `place` starts its message.
void require_recorded_actions(const std::optional<Reproduction>& reproduction, const Binding& binding,
                              const Formula& formula, const std::string& place);
/// One sentence, with the likely causes and their flags.
std::string describe(const Reproduction& reproduction, const Binding& binding);

}  // namespace lpcheck
