#include <algorithm>
#include <array>
#include <numeric>

#include "frontends/formats/onnx/operators.hpp"
#include "lib/support/error.hpp"
#include "lib/support/text.hpp"

namespace lpcheck::onnx_operators {
namespace {

using tensors::axis_index;
using tensors::element_count;

Tensor reshape(const Call& call) {
  Shape shape = call.list(1, "shape");
  for (std::size_t axis = 0; axis < shape.size() && call.integer("allowzero", 0) == 0; ++axis) {
    if (shape[axis] == 0) shape[axis] = call[0].shape[axis_index(static_cast<std::int64_t>(axis), call[0].rank())];
  }
  if (const auto open = std::ranges::find(shape, -1); open != shape.end()) {
    *open = 1;
    *open = static_cast<std::int64_t>(call[0].elements.size() / std::max<std::size_t>(element_count(shape), 1));
  }
  return call[0].reshaped(shape);
}

Tensor flatten_tensor(const Call& call) {
  const Shape& shape = call[0].shape;
  const std::int64_t axis = call.integer("axis", 1);
  const auto cut =
      shape.begin() + (axis == call[0].rank() ? axis : static_cast<std::int64_t>(axis_index(axis, call[0].rank())));
  return call[0].reshaped({static_cast<std::int64_t>(element_count({shape.begin(), cut})),
                           static_cast<std::int64_t>(element_count({cut, shape.end()}))});
}

Tensor squeeze(const Call& call) {
  Shape shape = call[0].shape;
  const Shape axes = call.list(1, "axes");
  for (const std::int64_t axis : axes) shape[axis_index(axis, call[0].rank())] = -1;
  std::erase(shape, axes.empty() ? 1 : -1);
  return call[0].reshaped(shape);
}

Tensor unsqueeze(const Call& call) {
  const Shape axes = call.list(1, "axes");
  Shape shape(call[0].shape.size() + axes.size(), -1);
  for (const std::int64_t axis : axes) shape[axis_index(axis, std::ssize(shape))] = 1;
  for (const std::int64_t extent : call[0].shape) *std::ranges::find(shape, -1) = extent;
  return call[0].reshaped(shape);
}

Tensor transpose(const Call& call) {
  Shape order = call.list("perm");
  if (order.empty()) {
    order.resize(call[0].shape.size());
    std::iota(order.rbegin(), order.rend(), 0);
  }
  return call[0].transposed(order);
}

Tensor slice(const Call& call) {
  const Shape starts = call.list(1, "starts");
  const Shape ends = call.list(2, "ends");
  const Shape axes = call.list(3, "axes");
  const Shape steps = call.list(4, "steps");
  Tensor result = call[0];
  for (std::size_t i = 0; i < starts.size(); ++i) {
    const std::int64_t axis = axes.empty() ? static_cast<std::int64_t>(i) : axes.at(i);
    const std::int64_t extent = result.shape[axis_index(axis, result.rank())];
    const std::int64_t step = steps.empty() ? 1 : steps.at(i);
    if (step == 0) refuse("its step is 0");
    const auto within = [&](std::int64_t at, std::int64_t first, std::int64_t last) {
      return std::min(std::max(at < 0 ? at + extent : at, first), last);
    };
    // Going backwards, the start is always an element, and only the end may lie before the first.
    const std::int64_t last = step > 0 ? extent : extent - 1;
    const std::int64_t end = within(ends.at(i), step > 0 ? 0 : -1, last);
    Shape positions;
    for (std::int64_t at = within(starts[i], 0, last); step > 0 ? at < end : at > end; at += step)
      positions.push_back(at);
    result = result.picked(axis, positions);
  }
  return result;
}

std::vector<Tensor> split_tensor(const Call& call) {
  const std::int64_t axis = call.integer("axis", 0);
  const std::int64_t extent = call[0].shape[axis_index(axis, call[0].rank())];
  const std::int64_t count = call.node.output_size();
  const Shape sizes = call.list(1, "split");
  std::vector<Tensor> parts;
  std::int64_t begin = 0;
  for (std::int64_t part = 0; part < count; ++part) {
    const std::int64_t size = sizes.empty() ? std::min((extent + count - 1) / count, extent - begin)
                                            : sizes.at(static_cast<std::size_t>(part));
    parts.push_back(call[0].sliced(axis, begin, size));
    begin += size;
  }
  if (begin != extent) refuse("its parts have {} elements along the axis, not {}", begin, extent);
  return parts;
}

Tensor gather(const Call& call) {
  const std::int64_t axis = call.integer("axis", 0);
  Shape shape = call[0].shape;
  const auto place = shape.erase(shape.begin() + static_cast<std::ptrdiff_t>(axis_index(axis, call[0].rank())));
  shape.insert(place, call[1].shape.begin(), call[1].shape.end());
  return call[0].picked(axis, call[1].integers()).reshaped(shape);
}

Tensor concat(const Call& call) {
  std::vector<Tensor> parts;
  for (std::size_t i = 0; i < call.operands.size(); ++i) parts.push_back(call[i]);
  return tensors::joined(parts, call.integer("axis", 1));
}

Tensor tile(const Call& call) {
  const Shape repeats = call[1].integers();
  if (call.has(2) || std::ssize(repeats) != call[0].rank()) refuse("it needs one count of repeats for each axis");
  Tensor result = call[0];
  for (std::size_t axis = 0; axis < result.shape.size(); ++axis) {
    Shape positions(element_count({repeats.at(axis), result.shape[axis]}));
    for (std::size_t i = 0; i < positions.size(); ++i) positions[i] = static_cast<std::int64_t>(i) % result.shape[axis];
    result = result.picked(static_cast<std::int64_t>(axis), positions);
  }
  return result;
}

/// 1 where the two differ.
Tensor differs(const Call& call, const Tensor& a, const Tensor& b) {
  const Tensor above = call.combine(Operator::kGreater, a, b);
  return tensors::combine(call.graph, Operator::kMax, above, call.combine(Operator::kGreater, b, a));
}

Tensor cast_to(const Call& call, Type type) {
  if (type == Type::kBool && !call[0].is_constant()) return differs(call, call[0], Tensor::of({}, {0.0}));
  return call[0].converted(type);
}

Tensor cast(const Call& call) {
  const std::optional<Type> type = onnx_model::element_type(call.integer("to", 0));
  if (!type) refuse("it casts to type {}, which is not supported", onnx_model::type_name(call.integer("to", 0)));
  return cast_to(call, *type);
}

std::vector<Tensor> dropout(const Call& call) {
  const auto is_zero = [&](std::size_t i) { return call.has(i) && call[i].values() == std::vector{0.0}; };
  const bool training = call.has(2) && !is_zero(2);
  if (training && !is_zero(1)) refuse("it is in training mode; export after model.eval()");
  if (call.node.output_size() < 2) return {call[0]};
  return {call[0], Tensor::of({}, {1.0}, Type::kBool).broadcast(call[0].shape)};
}

Tensor shape_of(const Call& call) {
  const std::int64_t rank = call[0].rank();
  const auto within = [&](std::int64_t at) { return std::clamp<std::int64_t>(at < 0 ? at + rank : at, 0, rank); };
  const std::int64_t start = within(call.integer("start", 0));
  return Tensor::of({rank}, {call[0].shape.begin(), call[0].shape.end()}, Type::kInt64)
      .sliced(0, start, std::max<std::int64_t>(within(call.integer("end", rank)) - start, 0));
}

Tensor constant_of(const Call& call) {
  if (call.node.attribute_size() != 1) refuse("it has no single value");
  const onnx::AttributeProto& value = call.node.attribute(0);
  const std::string& name = value.name();
  if (name == "value") return onnx_model::constant(value.t(), call.directory);
  if (name == "value_float") return Tensor::of({}, {value.f()});
  if (name == "value_int") return Tensor::of({}, {static_cast<double>(value.i())}, Type::kInt64);
  if (name != "value_floats" && name != "value_ints") refuse("its attribute {} is not supported", quote(name));
  const std::vector<double> numbers = onnx_model::numbers(call.node, name);
  return Tensor::of({std::ssize(numbers)}, numbers, name == "value_ints" ? Type::kInt64 : Type::kFloat32);
}

Tensor constant_of_shape(const Call& call) {
  const Tensor value = call.node.attribute().empty() ? Tensor::of({}, {0.0}) : constant_of(call);
  return value.reshaped({}).broadcast(call[0].integers());
}

Tensor equal(const Call& call) {
  return tensors::combine(call.graph, Operator::kSubtract, Tensor::of({}, {1.0}, Type::kBool),
                          differs(call, call[0], call[1]));
}

Tensor where(const Call& call) {
  const Shape shape = tensors::common_shape(call[0].shape, tensors::common_shape(call[1].shape, call[2].shape));
  if (!call[0].is_constant()) {
    const auto operand = [&](std::size_t i) { return call[i].broadcast(shape).signal(call.graph); };
    const std::array signals{operand(0), operand(1), operand(2)};
    return Tensor::of(shape, signals[0].select(signals[1], signals[2]),
                      is_integer(call[2].type) ? call[2].type : call[1].type);
  }
  const std::vector<double> condition = call[0].broadcast(shape).values();
  const Tensor otherwise = call[2].broadcast(shape);
  Tensor result = call[1].broadcast(shape);
  for (std::size_t i = 0; i < condition.size(); ++i) {
    if (condition[i] == 0) result.elements[i] = otherwise.elements[i];
  }
  return result;
}

Registry make_reshaping() {
  Registry registry{{"Split", split_tensor}, {"Dropout", dropout}};
  const auto add = [&](const char* name, Tensor (*lower)(const Call&)) {
    registry[name] = [lower](const Call& call) { return std::vector{lower(call)}; };
  };
  add("Identity", [](const Call& call) { return call[0]; });
  add("Cast", cast);
  add("CastLike", [](const Call& call) { return cast_to(call, call[1].type); });
  add("Reshape", reshape);
  add("Flatten", flatten_tensor);
  add("Squeeze", squeeze);
  add("Unsqueeze", unsqueeze);
  add("Transpose", transpose);
  add("Slice", slice);
  add("Gather", gather);
  add("Concat", concat);
  add("Tile", tile);
  add("Expand", [](const Call& call) { return call[0].broadcast(call[1].integers()); });
  add("Shape", shape_of);
  add("Constant", constant_of);
  add("ConstantOfShape", constant_of_shape);
  add("Equal", equal);
  add("Where", where);
  return registry;
}

}  // namespace

const Registry& reshaping() {
  static const Registry registry = make_reshaping();
  return registry;
}

}  // namespace lpcheck::onnx_operators
