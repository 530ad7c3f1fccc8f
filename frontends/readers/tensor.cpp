#include "frontends/readers/tensor.hpp"

#include <algorithm>
#include <cmath>
#include <map>
#include <numeric>

#include "lib/support/error.hpp"
#include "lib/support/limits.hpp"

namespace lpcheck::tensors {
namespace {

constexpr std::size_t kMostAxes = 16;

Shape strides_of(const Shape& shape) {
  Shape strides(shape.size(), 1);
  for (std::size_t axis = shape.size(); axis-- > 1;) strides[axis - 1] = strides[axis] * shape[axis];
  return strides;
}

Tensor strided(const Tensor& source, const Shape& shape, const Shape& strides) {
  Tensor result{shape, std::vector<Element>(element_count(shape)), source.integer};
  for (std::size_t i = 0; i < result.elements.size(); ++i) {
    std::int64_t from = 0;
    auto rest = static_cast<std::int64_t>(i);
    for (std::size_t axis = shape.size(); axis-- > 0; rest /= shape[axis]) from += rest % shape[axis] * strides[axis];
    result.elements[i] = source.elements[static_cast<std::size_t>(from)];
  }
  return result;
}

double fold(Operator op, double a, double b, bool integer) {
  switch (op) {
    case Operator::kAdd: return a + b;
    case Operator::kSubtract: return a - b;
    case Operator::kMultiply: return a * b;
    case Operator::kDivide: return integer ? std::trunc(a / b) : a / b;
    default: return op == Operator::kMin ? std::min(a, b) : std::max(a, b);
  }
}

}  // namespace

std::size_t element_count(const Shape& shape) {
  std::size_t bound = 1;
  for (const std::int64_t extent : shape) {
    const auto size = std::max<std::size_t>(static_cast<std::size_t>(extent), 1);
    bound *= size;
    if (shape.size() > kMostAxes || size > limits::kTensorElements || bound > limits::kTensorElements) {
      refuse("a tensor's shape is negative or beyond the limit of {} elements", limits::kTensorElements);
    }
  }
  return std::ranges::count(shape, 0) > 0 ? 0 : bound;
}

std::size_t axis_index(std::int64_t axis, std::int64_t rank) {
  if (axis < -rank || axis >= rank) refuse("the axis or index {} is out of range", axis);
  return static_cast<std::size_t>(axis < 0 ? axis + rank : axis);
}

Shape common_shape(const Shape& a, const Shape& b) {
  if (a.size() < b.size()) return common_shape(b, a);
  Shape shape = a;
  for (std::size_t i = 0; i < b.size(); ++i) {
    std::int64_t& extent = shape[a.size() - b.size() + i];
    if (extent != b[i] && extent != 1 && b[i] != 1) refuse("its operands' shapes do not broadcast");
    if (extent == 1) extent = b[i];
  }
  return shape;
}

Tensor Tensor::of(Shape shape, const std::vector<double>& values, bool integer) {
  Tensor tensor{{}, {}, integer};
  tensor.elements.reserve(values.size());
  for (const double value : values) tensor.elements.push_back({std::nullopt, value});
  return tensor.reshaped(std::move(shape));
}

Tensor Tensor::of(Shape shape, Signal signal) {
  Tensor tensor;
  for (std::uint32_t i = 0; i < signal.width(); ++i) tensor.elements.push_back({Slot{signal.node, i}});
  return tensor.reshaped(std::move(shape));
}

bool Tensor::is_constant() const {
  return std::ranges::none_of(elements, [](const Element& element) { return element.slot.has_value(); });
}

std::vector<double> Tensor::values() const {
  if (!is_constant()) refuse("an operand that must be constant depends on the input");
  std::vector<double> numbers;
  numbers.reserve(elements.size());
  for (const Element& element : elements) numbers.push_back(element.value);
  return numbers;
}

Shape Tensor::integers() const {
  Shape numbers;
  // Slices mark "to the end" with the largest integer.
  for (const double value : values())
    numbers.push_back(static_cast<std::int64_t>(std::fmin(std::fmax(value, -0x1p40), 0x1p40)));
  return numbers;
}

Signal Tensor::signal(Graph& graph) const {
  std::vector<NodeId> sources;
  std::map<NodeId, std::uint32_t> start_of;
  std::uint32_t width = 0;
  for (const Element& element : elements) {
    if (!element.slot || !start_of.emplace(element.slot->node, width).second) continue;
    sources.push_back(element.slot->node);
    width += static_cast<std::uint32_t>(graph.width(sources.back()));
  }
  std::vector<double> constants;
  std::vector<std::uint32_t> indices;
  for (const auto& [slot, value] : elements) {
    indices.push_back(slot ? start_of.at(slot->node) + slot->index : width++);
    if (!slot) constants.push_back(value);
  }
  if (!constants.empty()) sources.push_back(graph.constant(constants));
  return Signal{&graph, graph.concat(sources)}.gather(std::move(indices));
}

Tensor Tensor::reshaped(Shape other) const {
  if (element_count(other) != elements.size()) refuse("a tensor's shape does not fit its {} elements", elements.size());
  return {std::move(other), elements, integer};
}

Tensor Tensor::transposed(const Shape& order) const {
  Shape axes(shape.size());
  std::iota(axes.begin(), axes.end(), 0);
  if (!std::ranges::is_permutation(order, axes)) refuse("its order of axes does not fit a tensor of rank {}", rank());
  const Shape strides = strides_of(shape);
  Shape new_shape;
  Shape new_strides;
  for (const std::int64_t axis : order) {
    new_shape.push_back(shape[static_cast<std::size_t>(axis)]);
    new_strides.push_back(strides[static_cast<std::size_t>(axis)]);
  }
  return strided(*this, new_shape, new_strides);
}

Tensor Tensor::broadcast(const Shape& other) const {
  const Shape target = common_shape(shape, other);
  Shape strides = strides_of(shape);
  for (std::size_t axis = 0; axis < shape.size(); ++axis) strides[axis] *= shape[axis] == 1 ? 0 : 1;
  strides.insert(strides.begin(), target.size() - shape.size(), 0);
  return strided(*this, target, strides);
}

Tensor Tensor::picked(std::int64_t axis, const Shape& positions) const {
  const std::size_t along = axis_index(axis, rank());
  Tensor result{shape, {}, integer};
  result.shape[along] = std::ssize(positions);
  const std::size_t count = element_count(result.shape);
  const auto inner = static_cast<std::size_t>(strides_of(shape)[along]);
  for (std::size_t i = 0; i < count; ++i) {
    const std::size_t position = axis_index(positions[i / inner % positions.size()], shape[along]);
    result.elements.push_back(
        elements[(i / inner / positions.size() * static_cast<std::size_t>(shape[along]) + position) * inner +
                 i % inner]);
  }
  return result;
}

Tensor Tensor::sliced(std::int64_t axis, std::int64_t begin, std::int64_t count) const {
  Shape positions(element_count({count}));
  std::iota(positions.begin(), positions.end(), begin);
  return picked(axis, positions);
}

Tensor joined(const std::vector<Tensor>& parts, std::int64_t axis) {
  const std::size_t along = axis_index(axis, parts.at(0).rank());
  Tensor result{parts.front().shape, {}, parts.front().integer};
  result.shape[along] = 0;
  for (const Tensor& part : parts) {
    Shape expected = result.shape;
    if (part.rank() == result.rank()) expected[along] = part.shape[along];
    if (part.shape != expected) refuse("its operands' shapes do not line up");
    result.shape[along] += part.shape[along];
  }
  result.elements.reserve(element_count(result.shape));
  const std::size_t outer =
      element_count({result.shape.begin(), result.shape.begin() + static_cast<std::ptrdiff_t>(along)});
  for (std::size_t row = 0; row < outer; ++row) {
    for (const Tensor& part : parts) {
      std::ranges::copy(
          std::span(part.elements).subspan(row * part.elements.size() / outer, part.elements.size() / outer),
          std::back_inserter(result.elements));
    }
  }
  return result;
}

Tensor combine(Graph& graph, Operator op, const Tensor& a, const Tensor& b) {
  Tensor left = a.broadcast(b.shape);
  const Tensor right = b.broadcast(a.shape);
  left.integer = a.integer && b.integer;
  if (left.is_constant() && right.is_constant()) {
    for (std::size_t i = 0; i < left.elements.size(); ++i)
      left.elements[i].value = fold(op, left.elements[i].value, right.elements[i].value, left.integer);
    return left;
  }
  if (left.integer && op == Operator::kDivide) refuse("it divides integers that depend on the input");
  const Signal first = left.signal(graph);
  Tensor result = Tensor::of(left.shape, first.with(op, right.signal(graph)));
  result.integer = left.integer;
  return result;
}

Tensor linear_map(Graph& graph, const Tensor& input, const Tensor& weights) {
  if (weights.rank() != 2 || input.rank() == 0 || input.elements.empty() || input.shape.back() != weights.shape[1]) {
    refuse("its weights do not fit its input");
  }
  std::vector<double> values = weights.values();
  const auto outputs = static_cast<std::size_t>(weights.shape[0]);
  values.resize(values.size() + outputs);
  const std::size_t offset = graph.add_weights("", values, false);
  const Tensor rows = input.reshaped({std::ssize(input.elements) / input.shape.back(), input.shape.back()});
  std::vector<NodeId> mapped;
  for (std::int64_t row = 0; row < rows.shape[0]; ++row)
    mapped.push_back(graph.linear(rows.sliced(0, row, 1).signal(graph).node, offset, outputs));
  Shape shape = input.shape;
  shape.back() = weights.shape[0];
  return Tensor::of(shape, Signal{&graph, graph.concat(mapped)});
}

}  // namespace lpcheck::tensors
