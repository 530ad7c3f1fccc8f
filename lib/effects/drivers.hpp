#pragma once

#include <optional>
#include <string>
#include <vector>

#include "lib/logic/program_file.hpp"
#include "lib/model/bound_inputs.hpp"
#include "lib/policy/silencing.hpp"

namespace lpcheck {

/// A step's action, and the neurons behind it.
struct DrivenAction {
  struct Driver {
    std::string name;
    /// Among the program's neurons, if it is one of them.
    std::optional<std::size_t> neuron;
    double response = 0;
    /// By output: what it is, less what it would be with this neuron at zero at this step.
    std::vector<double> shifts;
    /// The mean of their magnitudes.
    double effect = 0;
  };

  /// As `record` writes it.
  std::vector<double> action;
  /// Before it is clipped or a choice is made. Shifts are of this, so that a saturated action still has drivers.
  std::vector<double> output;
  /// The greatest effect first.
  std::vector<Driver> drivers;
};

/// Finds the neurons that drive a policy's action at single steps. Its arguments must outlive it.
class DriverFinder {
 public:
  /// With `inputs`, states drive the network. Without, every response must be imposed, and it is an InputError unless
  /// they decide the action.
  DriverFinder(const ProgramFile& file, const PolicyFile& policy, const std::optional<BoundInputs>& inputs);
  DriverFinder(const DriverFinder&) = delete;
  DriverFinder& operator=(const DriverFinder&) = delete;

  [[nodiscard]] const Binding& binding() const { return binding_; }
  /// Those that feed the network; none if the responses stand in for them.
  [[nodiscard]] const std::vector<std::string>& states() const { return states_; }
  /// By neuron of the program, its position in the layer.
  [[nodiscard]] const std::vector<std::optional<std::size_t>>& positions() const { return positions_; }
  [[nodiscard]] SilencedCopies& copies() { return copies_; }

  /// Takes a step on a row of what copies() has loaded, and gives at most `count` drivers.
  [[nodiscard]] DrivenAction step(std::size_t row, std::size_t count);

 private:
  /// Only for what an output stands for.
  BoundPolicy acting_;
  bool ends_in_argmax_;
  Binding binding_;
  std::vector<std::string> states_;
  std::vector<std::optional<std::size_t>> positions_;
  // By position in the layer.
  std::vector<std::string> names_;
  std::vector<std::optional<std::size_t>> neurons_;
  SplitPolicy split_;
  SilencedCopies copies_;
};

}  // namespace lpcheck
