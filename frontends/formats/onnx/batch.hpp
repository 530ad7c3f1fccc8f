#pragma once

#include <functional>
#include <string>

#include "frontends/formats/onnx/lowering.hpp"

namespace lpcheck {

struct BatchQuestion {
  const OnnxWiring& wiring;
  std::function<OnnxLowering(const LoweringPlan&)> lower;
  /// One of the plan's wanted tensors.
  std::string action;
  /// The user says that the inputs are one observation, with every open axis at 1.
  bool no_batch = false;
};

/// Lowers the model as a function of one row, if its inputs' rows are a batch: if they never mix, and each goes through
/// the same operators and constants. The plan becomes the one that was lowered. An open axis that is not a batch is an
/// assumption of the binding, and fixed rows that only look like one are an InputError.
OnnxLowering lower_one_row(const BatchQuestion& question, LoweringPlan& plan, Binding& binding);

}  // namespace lpcheck
