#include <algorithm>
#include <cmath>
#include <numeric>

#include "frontends/readers/onnx_operators.hpp"
#include "lib/support/error.hpp"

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
  Shape order = call.list(1, "perm");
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
    const auto within = [&](std::int64_t at) {
      return step > 0 ? std::clamp<std::int64_t>(at < 0 ? at + extent : at, 0, extent)
                      : std::clamp<std::int64_t>(at < 0 ? at + extent : at, -1, extent - 1);
    };
    Shape positions;
    for (std::int64_t at = within(starts[i]), end = within(ends.at(i)); step > 0 ? at < end : at > end; at += step)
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
  for (std::int64_t part = 0, begin = 0; part < count; ++part) {
    const std::int64_t size = sizes.empty() ? std::min((extent + count - 1) / count, extent - begin)
                                            : sizes.at(static_cast<std::size_t>(part));
    parts.push_back(call[0].sliced(axis, begin, size));
    begin += size;
  }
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
  return tensors::joined(parts, call.integer("axis", 0));
}

Tensor tile(const Call& call) {
  const Shape repeats = call[1].integers();
  Tensor result = call[0];
  for (std::size_t axis = 0; axis < result.shape.size(); ++axis) {
    Shape positions(element_count({repeats.at(axis), result.shape[axis]}));
    for (std::size_t i = 0; i < positions.size(); ++i) positions[i] = static_cast<std::int64_t>(i) % result.shape[axis];
    result = result.picked(static_cast<std::int64_t>(axis), positions);
  }
  return result;
}

Tensor cast(const Tensor& tensor, std::int64_t type) {
  const bool to_integer = type == onnx::TensorProto::INT32 || type == onnx::TensorProto::INT64;
  if (!to_integer && type != onnx::TensorProto::FLOAT && type != onnx::TensorProto::DOUBLE)
    refuse("it casts to {}", onnx_model::type_name(type));
  if (to_integer && !tensor.integer && !tensor.is_constant()) refuse("it rounds a value that depends on the input");
  Tensor result{tensor.shape, tensor.elements, to_integer};
  for (tensors::Element& element : result.elements)
    element.value = to_integer ? std::trunc(element.value) : element.value;
  return result;
}

Tensor shape_of(const Call& call) {
  const std::int64_t rank = call[0].rank();
  const auto within = [&](std::int64_t at) { return std::clamp<std::int64_t>(at < 0 ? at + rank : at, 0, rank); };
  const std::int64_t start = within(call.integer("start", 0));
  return Tensor::of({rank}, {call[0].shape.begin(), call[0].shape.end()}, true)
      .sliced(0, start, std::max<std::int64_t>(within(call.integer("end", rank)) - start, 0));
}

Tensor constant_of(const Call& call, bool filling) {
  if (call.node.attribute().empty() && filling) return Tensor::of({}, {0.0});
  if (call.node.attribute_size() != 1) refuse("it has no single value");
  const onnx::AttributeProto& value = call.node.attribute(0);
  const std::vector<double> numbers = onnx_model::numbers(call.node, value.name(), call.directory);
  const Shape shape = filling || value.has_f() || value.has_i() ? Shape()
                      : value.has_t() ? Shape(value.t().dims().begin(), value.t().dims().end())
                                      : Shape{std::ssize(numbers)};
  return Tensor::of(
      shape, numbers,
      value.has_t() ? onnx_model::is_integer_type(value.t().data_type()) : value.name().starts_with("value_int"));
}

/// Exporters use this on shapes, for an expansion with unknown extents.
Tensor equal(const Call& call) {
  std::vector<double> same = call[0].broadcast(call[1].shape).values();
  std::ranges::transform(same, call[1].broadcast(call[0].shape).values(), same.begin(), std::equal_to());
  return Tensor::of(tensors::common_shape(call[0].shape, call[1].shape), same, true);
}

Tensor where(const Call& call) {
  const Shape shape = tensors::common_shape(call[0].shape, tensors::common_shape(call[1].shape, call[2].shape));
  if (!call[0].is_constant()) {
    const Tensor negated = call.combine(Operator::kSubtract, Tensor::of({}, {1.0}), call[0]);
    const Tensor chosen = call.combine(Operator::kMultiply, call[0], call[1]);
    return call.combine(Operator::kAdd, chosen, call.combine(Operator::kMultiply, negated, call[2]));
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
  Registry registry{{"Split", split_tensor}};
  const auto add = [&](const char* name, Tensor (*lower)(const Call&)) {
    registry[name] = [lower](const Call& call) { return std::vector{lower(call)}; };
  };
  add("Identity", [](const Call& call) { return call[0]; });
  add("Dropout", [](const Call& call) {
    if (call.has(2) && call[2].values() != std::vector{0.0})
      refuse("it is in training mode; export after model.eval()");
    return call[0];
  });
  add("Cast", [](const Call& call) { return cast(call[0], call.integer("to", 0)); });
  add("CastLike", [](const Call& call) {
    return cast(call[0], call[1].integer ? onnx::TensorProto::INT64 : onnx::TensorProto::FLOAT);
  });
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
  add("Constant", [](const Call& call) { return constant_of(call, false); });
  add("ConstantOfShape", [](const Call& call) { return constant_of(call, true).broadcast(call[0].integers()); });
  add("Equal", equal);
  add("Where", where);
  return registry;
}

}  // namespace

const Tensor& Call::operator[](std::size_t i) const {
  if (!has(i)) refuse("it lacks operand {}", i);
  return *operands[i];
}

Shape Call::list(std::size_t i, std::string_view name) const {
  const std::vector<double> attribute = onnx_model::numbers(node, name);
  return (has(i) ? *operands[i] : Tensor::of({std::ssize(attribute)}, attribute)).integers();
}

const Registry& reshaping() {
  static const Registry registry = make_reshaping();
  return registry;
}

}  // namespace lpcheck::onnx_operators
