// The operators that only move elements, and those that make constants.
#include <algorithm>
#include <cmath>
#include <numeric>

#include "frontends/formats/onnx/operators/call.hpp"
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

/// The element that a position outside an axis takes, in each mode but the constant one.
std::int64_t padding_source(const std::string& mode, std::int64_t position, std::int64_t extent) {
  const auto wrapped = [&](std::int64_t period) { return (position % period + period) % period; };
  if (extent == 0) refuse("its operand is empty");
  if (mode == "edge") return std::clamp<std::int64_t>(position, 0, extent - 1);
  if (mode == "wrap") return wrapped(extent);
  if (mode != "reflect") refuse("its mode {} is not supported", quote(mode));
  const std::int64_t period = std::max<std::int64_t>(2 * (extent - 1), 1);
  return std::min(wrapped(period), period - wrapped(period));
}

Tensor pad(const Call& call) {
  const Shape pads = call.list(1, "pads");
  const Shape axes = call.has(3) ? call[3].integers() : Shape();
  const std::size_t count = call.has(3) ? axes.size() : call[0].shape.size();
  if (pads.size() != 2 * count) refuse("it needs two amounts of padding for each axis");
  const std::string mode = call.text("mode", "constant");
  const tensors::Element filler = call.has(2) ? call[2].elements.at(0) : tensors::Element{{}, call.real("value", 0)};
  Tensor result = call[0];
  for (std::size_t i = 0; i < count; ++i) {
    const std::size_t axis = call.has(3) ? axis_index(axes[i], result.rank()) : i;
    const auto along = static_cast<std::int64_t>(axis);
    // A negative amount crops.
    const std::int64_t cropped = std::max<std::int64_t>(-pads[i], 0);
    result = result.sliced(along, cropped, result.shape[axis] - cropped + std::min<std::int64_t>(pads[i + count], 0));
    const std::int64_t before = std::max<std::int64_t>(pads[i], 0);
    const std::int64_t after = std::max<std::int64_t>(pads[i + count], 0);
    if (mode == "constant") {
      result = result.padded(axis, before, after, filler);
      continue;
    }
    Shape positions(element_count({before + result.shape[axis] + after}));
    std::iota(positions.begin(), positions.end(), -before);
    for (std::int64_t& position : positions) position = padding_source(mode, position, result.shape[axis]);
    result = result.picked(along, positions);
  }
  return result;
}

/// Keeps the elements whose column less their row is from `first` to `last`, and makes the others 0.
Tensor band_of(Tensor matrices, std::int64_t first, std::int64_t last) {
  if (matrices.rank() < 2) refuse("its operand is no matrix");
  const std::int64_t columns = matrices.shape.back();
  const std::int64_t rows = matrices.shape[matrices.shape.size() - 2];
  matrices.name.clear();
  for (std::int64_t i = 0; i < std::ssize(matrices.elements); ++i) {
    const std::int64_t diagonal = i % columns - i / columns % rows;
    if (diagonal < first || diagonal > last) matrices.elements[static_cast<std::size_t>(i)] = {};
  }
  return matrices;
}

Tensor triangle(const Call& call) {
  const std::int64_t diagonal = call.has(1) ? call[1].integers().at(0) : 0;
  const auto far = std::ssize(call[0].elements);
  return call.integer("upper", 1) != 0 ? band_of(call[0], diagonal, far) : band_of(call[0], -far, diagonal);
}

Tensor eye_like(const Call& call) {
  const Type type = onnx_model::element_type(call.integer("dtype", 0)).value_or(call[0].type);
  return band_of(Tensor::scalar(1, type).broadcast(call[0].shape), call.integer("k", 0), call.integer("k", 0));
}

Tensor range_of(const Call& call) {
  const double start = call[0].values().at(0);
  const double step = call[2].values().at(0);
  const double steps = std::ceil((call[1].values().at(0) - start) / step);
  if (!std::isfinite(steps)) refuse("it has no end");
  const std::int64_t count = Tensor::scalar(std::max(steps, 0.0)).integers()[0];
  std::vector<double> values(element_count({count}));
  for (std::size_t i = 0; i < values.size(); ++i) values[i] = start + static_cast<double>(i) * step;
  return Tensor::of({count}, values, call[0].type);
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

}  // namespace

Registry reshaping() {
  Registry registry = single_results({
      {"Identity", [](const Call& call) { return call[0]; }},
      {"Reshape", reshape},
      {"Flatten", flatten_tensor},
      {"Squeeze", squeeze},
      {"Unsqueeze", unsqueeze},
      {"Transpose", transpose},
      {"Slice", slice},
      {"Concat", concat},
      {"Tile", tile},
      {"Pad", pad},
      {"Trilu", triangle},
      {"Expand", [](const Call& call) { return call[0].broadcast(call[1].integers()); }},
      {"Shape", shape_of},
      {"Size",
       [](const Call& call) { return Tensor::scalar(static_cast<double>(call[0].elements.size()), Type::kInt64); }},
      {"Constant", constant_of},
      {"ConstantOfShape", constant_of_shape},
      {"EyeLike", eye_like},
      {"Range", range_of},
  });
  registry.insert({{"Split", split_tensor}, {"Dropout", dropout}});
  return registry;
}

}  // namespace lpcheck::onnx_operators
