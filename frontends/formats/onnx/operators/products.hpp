#pragma once

#include "frontends/formats/onnx/operators/call.hpp"

namespace lpcheck::onnx_operators {

/// As NumPy's matmul: the last two axes are matrices, and the others broadcast.
Tensor product(const Call& call, const Tensor& a, const Tensor& b);
/// MatMul, or a plain Gemm with its constant bias, by a matrix of that shape and those entries.
Tensor sparse_product(const Call& call, const Tensor& a, const Shape& shape, std::vector<MatrixEntry> entries);
/// Applies the activation that ONNX Runtime's optimiser has written into the node's attributes, if any.
Tensor with_fused_activation(const Call& call, const Tensor& sums);

}  // namespace lpcheck::onnx_operators
