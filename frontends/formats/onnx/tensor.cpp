#include "frontends/formats/onnx/tensor.hpp"

#include <algorithm>
#include <cmath>
#include <limits>
#include <map>
#include <numeric>

#include "lib/support/error.hpp"
#include "lib/support/limits.hpp"
#include "lib/support/memory.hpp"

namespace lpcheck::tensors {
namespace {

constexpr std::size_t kMostAxes = 16;

/// Doubles hold every integer up to 2^53. A larger one, such as a slice's "to the end", is only near its value, which
/// matters once a sum has cancelled most of it.
void refuse_cancellation(const Tensor& a, const Tensor& b, const Tensor& sum) {
  for (std::size_t i = 0; i < sum.elements.size(); ++i) {
    const double larger = std::max(std::abs(a.elements[i].value), std::abs(b.elements[i].value));
    if (larger >= 0x1p53 && std::abs(sum.elements[i].value) < larger / 2)
      refuse("it subtracts integers beyond 2^53, which lpcheck does not hold exactly");
  }
}

Tensor applied(Graph& graph, Operator op, const Tensor& left, const Tensor& right) {
  if (left.elements.empty()) return left;
  const Signal first = left.signal(graph);
  return Tensor::of(left.shape, first.with(op, right.signal(graph)));
}

/// In pieces, since a graph holds fewer values than a few copies of the largest tensor.
Tensor folded(Operator op, Tensor left, const Tensor& right) {
  constexpr std::size_t kPiece = 1U << 16U;
  for (std::size_t begin = 0; begin < left.elements.size(); begin += kPiece) {
    const auto piece = [&](const Tensor& whole) {
      const auto part = std::span(whole.elements).subspan(begin, std::min(kPiece, whole.elements.size() - begin));
      return Tensor{{std::ssize(part)}, {part.begin(), part.end()}};
    };
    Graph scratch;
    const Tensor result = applied(scratch, op, piece(left), piece(right));
    std::ranges::copy(evaluated(scratch, result).elements, &left.elements[begin]);
  }
  return left;
}

struct NamedValues {
  std::string name;
  std::vector<double> values;
  bool trainable;
};

/// Adds lists of weights one after another, and gives the first one's offset. If the graph has just these already, it
/// is theirs, so that every use of a tensor is trained alike. A name that other values have taken gets a number.
std::size_t stored(Graph& graph, std::initializer_list<NamedValues> lists) {
  const auto is_stored = [&](const NamedValues& list, const Parameter& parameter) {
    return parameter.name == list.name && parameter.trainable == list.trainable &&
           std::ranges::equal(graph.weights().subspan(parameter.offset, parameter.size), list.values);
  };
  if (const Parameter* first = lists.begin()->name.empty() ? nullptr : graph.find_parameter(lists.begin()->name)) {
    const std::span<const Parameter> following(first, &graph.parameters().back() + 1);
    if (following.size() >= lists.size() && std::ranges::equal(lists, following.first(lists.size()), is_stored))
      return first->offset;
  }
  const std::size_t offset = graph.weights().size();
  for (const NamedValues& list : lists) {
    const bool is_taken = !list.name.empty() && graph.find_parameter(list.name) != nullptr;
    graph.add_weights(is_taken ? fmt::format("{}#{}", list.name, graph.parameters().size()) : list.name, list.values,
                      list.trainable);
  }
  return offset;
}

Tensor as_weights(Graph& graph, const Tensor& tensor, bool trainable) {
  if (tensor.name.empty() || is_integer(tensor.type) || tensor.elements.empty() || !tensor.is_constant()) return tensor;
  const std::size_t offset = stored(graph, {{tensor.name, tensor.values(), trainable}});
  const NodeId node = graph.add({Operator::kParameter, tensor.elements.size(), {}, {}, offset});
  return Tensor::of(tensor.shape, Signal{&graph, node}, tensor.type);
}

bool comes_from_linear_map(const Graph& graph, const Tensor& tensor) {
  return std::ranges::all_of(tensor.elements, [&](const Element& element) {
    return element.slot && graph.nodes()[graph.slot_of(graph.value_of(*element.slot)).node].op == Operator::kLinear;
  });
}

}  // namespace

Enclosure limits_of(Type type) {
  switch (type) {
    case Type::kInt8: return {INT8_MIN, INT8_MAX};
    case Type::kUInt8: return {0, UINT8_MAX};
    case Type::kInt16: return {INT16_MIN, INT16_MAX};
    case Type::kUInt16: return {0, UINT16_MAX};
    case Type::kInt32: return {INT32_MIN, INT32_MAX};
    default: return {-0x1p63, 0x1p63};
  }
}

Shape strides_of(const Shape& shape) {
  Shape strides(shape.size(), 1);
  for (std::size_t axis = shape.size(); axis-- > 1;) strides[axis - 1] = strides[axis] * shape[axis];
  return strides;
}

Shape strided_offsets(const Shape& shape, const Shape& strides) {
  Shape offsets(element_count(shape));
  if (offsets.empty()) return offsets;
  // Each axis repeats the offsets of those after it.
  std::size_t known = 1;
  for (std::size_t axis = shape.size(); axis-- > 0; known *= static_cast<std::size_t>(shape[axis])) {
    for (std::size_t i = known; i < known * static_cast<std::size_t>(shape[axis]); ++i)
      offsets[i] = offsets[i - known] + strides[axis];
  }
  return offsets;
}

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

Tensor Tensor::of(Shape shape, const std::vector<double>& values, Type type) {
  Tensor tensor{{}, room_for<Element>(values.size()), type};
  for (const double value : values) tensor.elements.push_back({std::nullopt, value});
  return std::move(tensor).reshaped(std::move(shape));
}

Tensor Tensor::of(Shape shape, Signal signal, Type type) {
  Tensor tensor{{}, room_for<Element>(signal.width()), type};
  for (std::uint32_t i = 0; i < signal.width(); ++i) tensor.elements.push_back({Slot{signal.node, i}});
  return std::move(tensor).reshaped(std::move(shape));
}

bool Tensor::is_constant() const {
  return std::ranges::none_of(elements, [](const Element& element) { return element.slot.has_value(); });
}

std::vector<double> Tensor::values() const {
  if (!is_constant()) refuse("an operand that must be constant depends on the input");
  std::vector<double> numbers = room_for<double>(elements.size());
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
  if (elements.empty()) refuse("a tensor has no elements");
  std::vector<NodeId> sources;
  std::map<NodeId, std::uint32_t> start_of;
  std::uint32_t width = 0;
  std::vector<std::uint32_t> indices(elements.size());
  auto start = start_of.end();
  for (std::size_t i = 0; i < elements.size(); ++i) {
    const std::optional<Slot>& slot = elements[i].slot;
    if (!slot) continue;
    if (start == start_of.end() || start->first != slot->node) start = start_of.try_emplace(slot->node, width).first;
    indices[i] = start->second + slot->index;
    if (sources.size() == start_of.size()) continue;
    sources.push_back(slot->node);
    width += static_cast<std::uint32_t>(graph.width(slot->node));
  }
  std::vector<double> constants;
  for (std::size_t i = 0; i < elements.size(); ++i) {
    if (elements[i].slot) continue;
    indices[i] = width++;
    constants.push_back(elements[i].value);
  }
  if (!constants.empty()) sources.push_back(graph.constant(constants));
  return Signal{&graph, graph.concat(sources)}.gather(std::move(indices));
}

Tensor Tensor::converted(Type other) const {
  if (is_integer(other) && !is_integer(type) && !is_constant())
    refuse("it rounds a value that depends on the input to an integer");
  if (is_narrow(other) && other != type && type != Type::kBool && !is_constant())
    refuse("it narrows integers that depend on the input to 8 or 16 bits, where they may overflow");
  Tensor result{shape, elements, other, name};
  for (Element& element : result.elements) {
    double& value = element.value;
    if (other == Type::kBool) {
      value = value != 0 ? 1 : 0;
    } else if (other == Type::kFloat16) {
      value = nearest_float16(value);
    } else if (other == Type::kFloat32) {
      value = std::abs(value) > std::numeric_limits<float>::max() ? value * std::numeric_limits<double>::infinity()
                                                                  : static_cast<float>(value);
    } else if (is_integer(other)) {
      // Adding zero turns the -0 of a truncated -0.5 into 0.
      value = std::trunc(value) + 0.0;
      if (!(value >= limits_of(other).low && value <= limits_of(other).high))
        refuse("its result, {}, does not fit its integer type", value);
    }
  }
  return result;
}

Tensor Tensor::reshaped(Shape other) && {
  if (const std::size_t count = element_count(other); count != elements.size()) {
    const std::string message = fmt::format("a tensor's shape does not fit its {} elements", elements.size());
    if (count == 0 || elements.empty() || count % elements.size() != 0) throw InputError(message);
    throw RowsMismatch(message, static_cast<std::int64_t>(count / elements.size()));
  }
  shape = std::move(other);
  return std::move(*this);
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
  Tensor result = strided(new_shape, new_strides);
  result.name = name;
  return result;
}

Tensor Tensor::broadcast(const Shape& other) const {
  const Shape target = common_shape(shape, other);
  Shape strides = strides_of(shape);
  for (std::size_t axis = 0; axis < shape.size(); ++axis) strides[axis] *= shape[axis] == 1 ? 0 : 1;
  strides.insert(strides.begin(), target.size() - shape.size(), 0);
  return strided(target, strides);
}

Tensor Tensor::picked(std::int64_t axis, const Shape& positions) const {
  const std::size_t along = axis_index(axis, rank());
  Tensor result{shape, {}, type};
  result.shape[along] = std::ssize(positions);
  const std::size_t count = element_count(result.shape);
  const auto inner = static_cast<std::size_t>(strides_of(shape)[along]);
  result.elements.reserve(count);
  for (std::size_t first = 0; result.elements.size() < count; first += static_cast<std::size_t>(shape[along])) {
    for (const std::int64_t position : positions) {
      const auto run = std::span(elements).subspan((first + axis_index(position, shape[along])) * inner, inner);
      result.elements.insert(result.elements.end(), run.begin(), run.end());
    }
  }
  return result;
}

Tensor Tensor::sliced(std::int64_t axis, std::int64_t begin, std::int64_t count) const {
  Shape positions(element_count({count}));
  std::iota(positions.begin(), positions.end(), begin);
  return picked(axis, positions);
}

Tensor Tensor::strided(const Shape& other, const Shape& strides) const {
  Tensor result{other, room_for<Element>(element_count(other)), type};
  for (const std::int64_t offset : strided_offsets(other, strides))
    result.elements.push_back(elements[static_cast<std::size_t>(offset)]);
  return result;
}

Tensor Tensor::padded(std::size_t axis, std::int64_t before, std::int64_t after, Element filler) const {
  if (before == 0 && after == 0) return *this;
  const auto fillers = [&](std::int64_t count) {
    Shape slab = shape;
    slab[axis] = count;
    return Tensor{slab, std::vector(element_count(slab), filler), type};
  };
  return joined({fillers(before), *this, fillers(after)}, static_cast<std::int64_t>(axis));
}

Tensor joined(const std::vector<Tensor>& parts, std::int64_t axis) {
  const std::size_t along = axis_index(axis, parts.at(0).rank());
  Tensor result{parts.front().shape, {}, parts.front().type};
  result.shape[along] = 0;
  for (const Tensor& part : parts) {
    Shape expected = result.shape;
    if (part.rank() == result.rank()) expected[along] = part.shape[along];
    if (part.shape != expected) {
      const std::string message = "its operands' shapes do not line up";
      if (part.rank() != result.rank() || std::min(part.shape[0], expected[0]) != 1) throw InputError(message);
      throw RowsMismatch(message, std::max(part.shape[0], expected[0]));
    }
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
  const bool constant = a.is_constant() && b.is_constant();
  // What is added to a matrix product is its bias. Any other constant, such as a normaliser's, is not for training.
  const auto operand = [&](const Tensor& own, const Tensor& other) {
    const bool is_bias = op == Operator::kAdd && comes_from_linear_map(graph, other);
    return (constant ? own : as_weights(graph, own, is_bias)).broadcast(other.shape);
  };
  const Tensor left = operand(a, b);
  const Tensor right = operand(b, a);
  Tensor result = constant ? folded(op, left, right) : applied(graph, op, left, right);
  // ONNX gives both operands one type, so one that is known to be an integer speaks for both.
  result.type = op == Operator::kGreater ? Type::kBool : is_integer(b.type) ? b.type : a.type;
  if (!is_integer(result.type)) return result;
  if (!constant && op == Operator::kDivide) refuse("it divides integers that depend on the input");
  if (constant && (op == Operator::kAdd || op == Operator::kSubtract)) refuse_cancellation(left, right, result);
  return result.converted(result.type);
}

Tensor evaluated(const Graph& graph, Tensor tensor) {
  std::vector<NodeId> nodes;
  for (const Element& element : tensor.elements) {
    if (element.slot && (nodes.empty() || nodes.back() != element.slot->node)) nodes.push_back(element.slot->node);
  }
  Tape<double> tape(graph, nodes, 1);
  tape.forward();
  for (Element& element : tensor.elements) {
    if (element.slot) element = {std::nullopt, tape.values(element.slot->node)[element.slot->index]};
  }
  return tensor;
}

Tensor trainable(Graph& graph, const Tensor& tensor) { return as_weights(graph, tensor, true); }

Tensor linear_map(Graph& graph, const Tensor& input, const Tensor& weights, const Tensor* bias) {
  if (weights.rank() != 2 || input.rank() == 0 || input.elements.empty() || input.shape.back() != weights.shape[1]) {
    refuse("its weights do not fit its input");
  }
  const auto outputs = static_cast<std::size_t>(weights.shape[0]);
  const bool is_real = !is_integer(weights.type);
  const NamedValues biases = bias != nullptr
                                 ? NamedValues{bias->name, bias->reshaped({weights.shape[0]}).values(), is_real}
                                 : NamedValues{"", std::vector<double>(outputs), false};
  const std::size_t offset = stored(graph, {{weights.name, weights.values(), is_real}, biases});
  const Tensor rows = input.reshaped({std::ssize(input.elements) / input.shape.back(), input.shape.back()});
  std::vector<NodeId> mapped;
  for (std::int64_t row = 0; row < rows.shape[0]; ++row)
    mapped.push_back(graph.linear(rows.sliced(0, row, 1).signal(graph).node, offset, outputs));
  Shape shape = input.shape;
  shape.back() = weights.shape[0];
  return Tensor::of(shape, Signal{&graph, graph.concat(mapped)}, is_integer(weights.type) ? weights.type : input.type);
}

}  // namespace lpcheck::tensors
