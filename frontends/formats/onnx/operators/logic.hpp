#pragma once

#include "frontends/formats/onnx/operators/call.hpp"

/// Comparisons and choices that other operators are built from. All of them broadcast, and fold constants.
namespace lpcheck::onnx_operators {

Tensor negated(const Call& call, const Tensor& truth);
Tensor both(const Call& call, const Tensor& a, const Tensor& b);
/// Whether an integer is one of those from `low` to `high`. A proof over a box takes an integer input for a real, so
/// each integer stands for all the reals that round to it.
Tensor is_between(const Call& call, const Tensor& integer, const Tensor& low, const Tensor& high);
/// As Where.
Tensor chosen(const Call& call, const Tensor& condition, const Tensor& then, const Tensor& otherwise);

}  // namespace lpcheck::onnx_operators
