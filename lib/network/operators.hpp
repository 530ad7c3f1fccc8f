#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string_view>

#include "lib/network/activation.hpp"

namespace lpcheck {

/// The numbers are stored in `.policy` files, so none may change or be used again. Their order means nothing.
enum class Operator : std::uint8_t {
  kInput = 0,
  kMemory = 1,     ///< what the previous step left
  kParameter = 2,  ///< a stretch of the weights
  kLinear = 3,     ///< weights (a row for each output, then a bias for each) times the operand
  kGather = 4,     ///< output i is the operand's element indices[i]
  kScatter = 5,    ///< the operand's element i is added to output indices[i]
  kConcat = 6,
  kAdd = 7,
  kSubtract = 8,
  kMultiply = 9,
  kDivide = 10,
  kMin = 11,
  kMax = 12,
  kTanh = 13,
  kSigmoid = 14,
  kSoftplus = 15,
  kExp = 16,
  kLog = 17,
  kSqrt = 18,
  kSin = 19,
  kCos = 20,
  kErf = 21,
  kArgMax = 22,       ///< the position of the greatest element, the first among equals
  kConvolution = 23,  ///< of an image; the indices are a Convolution's (image_layers.hpp)
  kGroupNorm = 24,    ///< of an image; the indices are its channels and groups, the weights all scales, then all shifts
  kElu = 25,
  kDropout = 26,   ///< the identity, but for a tape in training; the one index is the percentage to drop
  kSynapses = 27,  ///< a shortcut for training (synapses.hpp), which no finished policy has
  kGreater = 28,   ///< 1 where the first operand exceeds the second, and otherwise 0
  kSelect = 29,    ///< the second operand where the first is positive, and otherwise the third
  kRelu = 30,
  kClamp = 31,  ///< its two weights are the lower and the upper limit, which may be infinite
  kSilu = 32,
  kAbs = 33,
  kSquare = 34,
  kReciprocal = 35,
  kRound = 36,  ///< to the nearest whole number, and from a half to the even one
  kAtan = 37,
};

/// What an operator does to single elements, which is all that the bounds and the SMT encoding know of it.
enum class Semantics : std::uint8_t {
  kOpaque,  ///< it cannot be bounded
  kInput,
  kConstant,
  kCopy,  ///< each element is one of an operand
  kLinear,
  kScatter,
  kSum,
  kDifference,
  kActivation,
  kProduct,
  kQuotient,
  kMin,
  kMax,
  kGreater,
  kSelect,
  kArgMax,
};

class Graph;
struct GraphNode;
template <typename Scalar>
class KernelCall;

template <typename Scalar>
struct Kernels {
  void (*forward)(const KernelCall<Scalar>& call);
  /// Adds to the gradients of the operands and the weights.
  void (*backward)(const KernelCall<Scalar>& call);
};

/// One row of the operator table, which every pass over a graph reads. docs/verifier.md tells how to add one.
struct OperatorInfo {
  Operator op;
  std::string_view name;
  /// The oldest `.policy` format that has it; nothing if it is never stored.
  std::optional<unsigned> format;
  /// Whether a node has the operands, indices and weights that the operator needs.
  bool (*fits)(const Graph& graph, const GraphNode& node);
  Kernels<float> in_single_precision;
  Kernels<double> in_double_precision;
  Semantics semantics;
  /// An activation has one of these two. The pieces may depend on the node's weights.
  std::optional<SmoothFunction> smooth;
  LinearPieces (*pieces)(std::span<const double> weights) = nullptr;

  /// For Semantics::kActivation. `weights` starts at the node's own.
  [[nodiscard]] Activation activation(std::span<const double> weights = {}) const {
    return smooth ? Activation(*smooth) : Activation(pieces(weights));
  }
};

std::span<const OperatorInfo> operator_table();
const OperatorInfo& operator_info(Operator op);
/// Nothing if no format stores an operator under that number.
std::optional<Operator> stored_operator(std::uint32_t number);

}  // namespace lpcheck
