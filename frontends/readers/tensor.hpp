#pragma once

#include <cstdint>
#include <vector>

#include "lib/policy/tape.hpp"

/// Tensors whose elements are numbers known now, or elements of a graph's nodes. With the batch fixed at one, every
/// reshaping is then a rearrangement of this list, and only arithmetic adds to the graph.
namespace lpcheck::tensors {

using Shape = std::vector<std::int64_t>;

struct Element {
  std::optional<Slot> slot;
  double value = 0;  ///< without a slot
};

struct Tensor {
  Shape shape;
  std::vector<Element> elements;
  bool integer = false;

  static Tensor of(Shape shape, const std::vector<double>& values, bool integer = false);
  static Tensor of(Shape shape, Signal signal);

  [[nodiscard]] std::int64_t rank() const { return std::ssize(shape); }
  [[nodiscard]] bool is_constant() const;
  /// These throw an InputError unless it is constant.
  [[nodiscard]] std::vector<double> values() const;
  [[nodiscard]] Shape integers() const;
  /// A node that holds the elements in order.
  [[nodiscard]] Signal signal(Graph& graph) const;

  [[nodiscard]] Tensor reshaped(Shape other) const;
  [[nodiscard]] Tensor transposed(const Shape& order) const;
  [[nodiscard]] Tensor broadcast(const Shape& other) const;
  /// Along one axis, the given positions.
  [[nodiscard]] Tensor picked(std::int64_t axis, const Shape& positions) const;
  [[nodiscard]] Tensor sliced(std::int64_t axis, std::int64_t begin, std::int64_t count) const;
};

/// These throw an InputError for a negative extent or too many elements, an axis out of range, or a mismatch.
std::size_t element_count(const Shape& shape);
std::size_t axis_index(std::int64_t axis, std::int64_t rank);
Shape common_shape(const Shape& a, const Shape& b);
Tensor joined(const std::vector<Tensor>& parts, std::int64_t axis);

/// With broadcasting. Constants are folded, since shapes are computed this way too.
Tensor combine(Graph& graph, Operator op, const Tensor& a, const Tensor& b);
/// Maps the last axis by constant weights that have a row for each output.
Tensor linear_map(Graph& graph, const Tensor& input, const Tensor& weights);

}  // namespace lpcheck::tensors
