#pragma once

#include "frontends/formats/onnx/operators/call.hpp"

namespace lpcheck::onnx_operators {

Signal rounded_down(Signal x);
Signal rounded_towards_zero(Signal x);

/// An operator on integers rounds its result. folding_constants() does that, but only for constants, so this throws an
/// InputError for any others.
void refuse_rounding(const Call& call);

}  // namespace lpcheck::onnx_operators
