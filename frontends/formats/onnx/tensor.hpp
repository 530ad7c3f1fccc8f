#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "lib/network/enclosure.hpp"
#include "lib/network/tape.hpp"
#include "lib/support/error.hpp"

/// Tensors whose elements are numbers known now, or elements of a graph's nodes. With the batch fixed at one, every
/// reshaping is then a rearrangement of this list, and only arithmetic adds to the graph.
namespace lpcheck::tensors {

using Shape = std::vector<std::int64_t>;

struct Element {
  std::optional<Slot> slot;
  double value = 0;  ///< without a slot
};

/// Every element is held as a double. The type decides how casts round and whether division does.
enum class Type : std::uint8_t { kFloat16, kFloat32, kFloat64, kInt8, kUInt8, kInt16, kUInt16, kInt32, kInt64, kBool };

inline bool is_integer(Type type) { return type != Type::kFloat16 && type != Type::kFloat32 && type != Type::kFloat64; }
/// Integers are exact.
inline Precision precision_of(Type type) {
  if (is_integer(type)) return Precision::kExact;
  return type == Type::kFloat16   ? Precision::kFloat16
         : type == Type::kFloat32 ? Precision::kFloat32
                                  : Precision::kFloat64;
}
/// The types of quantised values, in which arithmetic soon overflows.
inline bool is_narrow(Type type) { return type >= Type::kInt8 && type <= Type::kUInt16; }
/// Of an integer type. The largest int64 is held as 2^63.
Enclosure limits_of(Type type);

struct Tensor {
  Shape shape;
  std::vector<Element> elements;
  Type type = Type::kFloat32;
  /// What the model calls a constant. Reshaping and transposing keep it, and the graph's weights get it.
  std::string name;

  static Tensor of(Shape shape, const std::vector<double>& values, Type type = Type::kFloat32);
  static Tensor of(Shape shape, Signal signal, Type type = Type::kFloat32);
  static Tensor scalar(double value, Type type = Type::kFloat32) { return {{}, {{std::nullopt, value}}, type}; }

  [[nodiscard]] std::int64_t rank() const { return std::ssize(shape); }
  [[nodiscard]] bool is_constant() const;
  /// These throw an InputError unless it is constant.
  [[nodiscard]] std::vector<double> values() const;
  [[nodiscard]] Shape integers() const;
  /// A node that holds the elements in order.
  [[nodiscard]] Signal signal(Graph& graph) const;

  /// Rounds as a cast does. It is an InputError if a value that depends on the input would have to become whole, or if
  /// an integer does not fit its type.
  [[nodiscard]] Tensor converted(Type other) const;
  /// The same values as doubles without a name, so that nothing rounds them and they are no weights.
  [[nodiscard]] Tensor as_real() const { return {shape, elements, Type::kFloat64}; }
  [[nodiscard]] Tensor reshaped(Shape other) const& { return Tensor(*this).reshaped(std::move(other)); }
  [[nodiscard]] Tensor reshaped(Shape other) &&;
  [[nodiscard]] Tensor transposed(const Shape& order) const;
  [[nodiscard]] Tensor broadcast(const Shape& other) const;
  /// Along one axis, the given positions.
  [[nodiscard]] Tensor picked(std::int64_t axis, const Shape& positions) const;
  [[nodiscard]] Tensor sliced(std::int64_t axis, std::int64_t begin, std::int64_t count) const;
  /// A tensor of another shape, each of whose axes steps through these elements by its stride.
  [[nodiscard]] Tensor strided(const Shape& other, const Shape& strides) const;
  /// With so many fillers at each end of an axis.
  [[nodiscard]] Tensor padded(std::size_t axis, std::int64_t before, std::int64_t after, Element filler) const;
};

/// Shapes that do not fit, but would if there were so many rows where there is one.
class RowsMismatch : public InputError {
 public:
  RowsMismatch(const std::string& message, std::int64_t count) : InputError(message), rows(count) {}
  std::int64_t rows;
};

/// For each axis, how many elements lie between neighbours.
Shape strides_of(const Shape& shape);
/// For each element of the shape, its indices times the strides.
Shape strided_offsets(const Shape& shape, const Shape& strides);

/// These throw an InputError for a negative extent or too many elements, an axis out of range, or a mismatch.
std::size_t element_count(const Shape& shape);
std::size_t axis_index(std::int64_t axis, std::int64_t rank);
Shape common_shape(const Shape& a, const Shape& b);
Tensor joined(const std::vector<Tensor>& parts, std::int64_t axis);

/// With broadcasting. Constants are folded, since shapes are computed this way too. Integers give integers.
Tensor combine(Graph& graph, Operator op, const Tensor& a, const Tensor& b);
/// The values of a tensor whose elements lie in a graph without inputs.
Tensor evaluated(const Graph& graph, Tensor tensor);
/// A named constant as trainable weights of the graph, which all its uses share. Any other tensor stays as it is.
Tensor trainable(Graph& graph, const Tensor& tensor);
/// Maps the last axis by constant weights that have a row for each output, and adds a constant bias for each if one is
/// given. Both become trainable weights under their names.
Tensor linear_map(Graph& graph, const Tensor& input, const Tensor& weights, const Tensor* bias = nullptr);

}  // namespace lpcheck::tensors
