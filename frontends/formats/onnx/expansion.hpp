#pragma once

#include "frontends/formats/onnx/model.hpp"

namespace lpcheck {

/// Replaces each node that stands for several with those: a call of one of the model's own functions, and an operator
/// on quantised values, which is the plain one between DequantizeLinear and QuantizeLinear.
void expand_nodes(onnx::ModelProto& model);

}  // namespace lpcheck
