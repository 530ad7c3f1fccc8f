#pragma once

#include "frontends/binding/loop/plant_equations.hpp"
#include "frontends/binding/network_problem.hpp"
#include "grammar/requirement.hpp"
#include "solver/verify/loop_claim.hpp"

namespace lpcheck {

/// Ties a plant, a start and a policy to each other. Whatever does not fit is an InputError that names its place.
class LoopBinder {
 public:
  /// The environment supplies what the file lacks of the plant, the start and the observation. The file must outlive
  /// it.
  LoopBinder(const ProgramFile& file, std::optional<NetworkRequest> network,
             const std::optional<std::string>& environment);

  [[nodiscard]] const LoopScope& scope() const { return scope_; }
  /// If no state satisfies the start, no claim can be made.
  [[nodiscard]] bool has_start() const { return start_.has_value(); }

  /// What formulas may mention.
  [[nodiscard]] std::vector<std::string> names() const;

  /// For a requirement with a timing. Nothing without a start.
  [[nodiscard]] std::optional<LoopClaim> claim(const Requirement& requirement) const;
  /// For a formula over the plant's names, the actions and the responses. There must be a start.
  [[nodiscard]] LoopClaim claim(const Timing& timing, const Formula& formula) const;

 private:
  void bind_start(const Formula& start, const std::string& place);
  Signal as_two_choices(Signal output);
  void build_controller(const BoundInputs& policy);
  void sense(const BoundInputs& inputs);
  void check_window(const Timing& timing) const;
  [[nodiscard]] LoopClaim assemble(PlantEquations equations, const Timing& timing, const Formula& formula) const;

  const ProgramFile& file_;
  LoopScope scope_;
  std::optional<PlantEquations> equations_;
  std::optional<StateBox> start_;
  Formula start_condition_;
  bool takes_rules_ = false;
  /// Without its outputs, which depend on what a claim names.
  reach::Controller controller_;
  std::map<std::string, Slot> slots_;
};

/// The policy as it acts in one of our environments, which gives its observation, and for a discrete task chooses its
/// action.
void place_in_environment(NetworkRequest& network, const Program& program, const std::string& environment);

}  // namespace lpcheck
