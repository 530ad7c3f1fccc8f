#pragma once

#include <algorithm>
#include <cstdint>
#include <optional>
#include <span>
#include <vector>

namespace lpcheck {

/// The place of one number.
using Register = std::uint32_t;

/// The arithmetic of a plant, as a list of operations on single numbers. Some of it runs at every step of the physics,
/// where a Tape's work for each node would be felt.
class Calculation {
 public:
  using Function = double (*)(double left, double right);
  struct Operation {
    Function function = nullptr;
    Register left = 0;
    Register right = 0;
    Register result = 0;
  };
  /// What gives some registers their values.
  struct Routine {
    std::vector<Register> inputs;
    std::vector<Operation> operations;

    void run(std::span<double> values) const {
      for (const Operation& each : operations)
        values[each.result] = each.function(values[each.left], values[each.right]);
    }
  };

  Register input() { return add({}, std::nullopt); }
  Register number(double value) { return add({}, value); }
  Register apply(Function function, Register left, Register right) {
    if (constant(left) && constant(right)) return number(function(*constant(left), *constant(right)));
    return add({function, left, right}, std::nullopt);
  }
  [[nodiscard]] std::optional<double> constant(Register place) const { return constants_[place]; }

  /// With the constants in place.
  [[nodiscard]] std::vector<double> first_values() const {
    std::vector<double> values;
    for (const std::optional<double>& value : constants_) values.push_back(value.value_or(0));
    return values;
  }

  [[nodiscard]] Routine routine_for(std::span<const Register> wanted) const {
    std::vector<bool> needed(operations_.size());
    for (const Register place : wanted) needed[place] = true;
    Routine routine;
    for (std::size_t place = needed.size(); place-- > 0;) {
      const Operation& operation = operations_[place];
      if (!needed[place] || constants_[place]) continue;
      if (operation.function == nullptr) {
        routine.inputs.push_back(operation.result);
      } else {
        routine.operations.push_back(operation);
        needed[operation.left] = true;
        needed[operation.right] = true;
      }
    }
    std::ranges::reverse(routine.operations);
    return routine;
  }

 private:
  Register add(Operation operation, std::optional<double> value) {
    operation.result = static_cast<Register>(operations_.size());
    operations_.push_back(operation);
    constants_.push_back(value);
    return operation.result;
  }

  // Both by register.
  std::vector<Operation> operations_;
  std::vector<std::optional<double>> constants_;
};

}  // namespace lpcheck
