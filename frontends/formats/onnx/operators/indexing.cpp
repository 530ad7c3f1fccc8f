// Reading and writing elements by their indices: table look-up, and the in-place assignment that exporters write as a
// scatter. A constant index only moves elements. A computed one becomes a choice among all the places that it may name.
#include <map>
#include <numeric>

#include "frontends/formats/onnx/operators/logic.hpp"
#include "lib/support/error.hpp"
#include "lib/support/text.hpp"

namespace lpcheck::onnx_operators {
namespace {

/// An index along one axis of the data, for each of some elements.
struct Subscript {
  Tensor indices;
  std::int64_t extent;
  std::int64_t stride;
};

/// Where each of some elements lies among the data's: at its offset, plus each computed index times its stride.
struct Places {
  Shape offsets;
  std::vector<Subscript> computed;

  void add(const Tensor& indices, const Shape& data, std::size_t axis) {
    const Subscript subscript{indices.reshaped({std::ssize(offsets)}), data[axis], tensors::strides_of(data)[axis]};
    if (!indices.is_constant()) {
      if (subscript.extent == 0) refuse("its data is empty");
      computed.push_back(subscript);
      return;
    }
    const Shape given = indices.integers();
    for (std::size_t i = 0; i < offsets.size(); ++i)
      offsets[i] += static_cast<std::int64_t>(tensors::axis_index(given[i], subscript.extent)) * subscript.stride;
  }
};

/// The offsets of a tensor of that shape whose axes step through the data by those strides.
Places places_along(const Shape& shape, const Shape& strides) { return {tensors::strided_offsets(shape, strides)}; }

Tensor number(std::int64_t value) { return Tensor::scalar(static_cast<double>(value)); }

Tensor counting(std::int64_t count) {
  std::vector<double> values(tensors::element_count({count}));
  std::iota(values.begin(), values.end(), 0);
  return Tensor::of({count}, values);
}

/// A negative index counts from the end.
Tensor from_the_start(const Call& call, const Tensor& indices, std::int64_t extent) {
  const Tensor real = indices.as_real();
  const Tensor is_from_the_start = call.combine(Operator::kGreater, real, Tensor::scalar(-0.5));
  return chosen(call, is_from_the_start, real, call.combine(Operator::kAdd, real, number(extent)));
}

Tensor is_in_range(const Call& call, const Subscript& subscript) {
  return is_between(call, subscript.indices, number(-subscript.extent), number(subscript.extent - 1));
}

/// A runtime stops at an index that is out of range. Here the result is then no number, of which nothing can be proved.
Tensor only_if(const Call& call, const Tensor& is_valid, const Tensor& result) {
  const Signal no_number = Signal{&call.graph, call.graph.filled(1, -1)}(Operator::kLog);
  return chosen(call, is_valid, result, Tensor::of({}, no_number, result.type));
}

/// `data` is a list, and the indices are within range and count from the start.
Tensor read_choosing(const Call& call, const Tensor& data, Shape offsets, std::span<const Subscript> subscripts) {
  if (subscripts.empty()) return data.picked(0, offsets);
  const Subscript& first = subscripts.front();
  Tensor result = read_choosing(call, data, offsets, subscripts.subspan(1));
  for (std::int64_t i = 1; i < first.extent; ++i) {
    for (std::int64_t& offset : offsets) offset += first.stride;
    const Tensor reaches =
        call.combine(Operator::kGreater, first.indices, Tensor::scalar(static_cast<double>(i) - 0.5));
    result = chosen(call, reaches, read_choosing(call, data, offsets, subscripts.subspan(1)), result);
  }
  return result;
}

Tensor read_places(const Call& call, const Places& places, const Shape& shape) {
  Tensor data = call[0].reshaped({std::ssize(call[0].elements)});
  if (places.computed.empty()) return data.picked(0, places.offsets).reshaped(shape);
  std::vector<Subscript> subscripts = places.computed;
  for (Subscript& each : subscripts) each.indices = from_the_start(call, each.indices, each.extent);
  data = Tensor::of(data.shape, tensors::trainable(call.graph, data).signal(call.graph), data.type);
  Tensor result = read_choosing(call, data, places.offsets, subscripts);
  for (const Subscript& each : places.computed) result = only_if(call, is_in_range(call, each), result);
  return result.reshaped(shape);
}

/// What a scatter leaves in a place.
Tensor updated(const Call& call, const Tensor& old, const Tensor& update) {
  static const std::map<std::string, Operator> kReductions{
      {"add", Operator::kAdd}, {"mul", Operator::kMultiply}, {"min", Operator::kMin}, {"max", Operator::kMax}};
  const std::string reduction = call.text("reduction", "none");
  if (reduction == "none") return update;
  if (!kReductions.contains(reduction)) refuse("its reduction {} is not supported", quote(reduction));
  return call.combine(kReductions.at(reduction), old, update);
}

/// Updates of different places are made at once, so there are as many rounds as any one place has updates.
void write_at_offsets(const Call& call, Tensor& data, const Shape& offsets, const Tensor& updates) {
  std::vector<Shape> rounds;
  std::vector<std::size_t> earlier(data.elements.size());
  for (std::size_t i = 0; i < offsets.size(); ++i) {
    const std::size_t round = earlier.at(static_cast<std::size_t>(offsets[i]))++;
    if (round == rounds.size()) rounds.emplace_back();
    rounds[round].push_back(static_cast<std::int64_t>(i));
  }
  for (const Shape& round : rounds) {
    Shape targets;
    for (const std::int64_t i : round) targets.push_back(offsets[static_cast<std::size_t>(i)]);
    const Tensor values = updated(call, data.picked(0, targets), updates.picked(0, round));
    for (std::size_t i = 0; i < targets.size(); ++i)
      data.elements[static_cast<std::size_t>(targets[i])] = values.elements[i];
  }
}

void write_choosing(const Call& call, Tensor& data, const Places& places, const Tensor& updates) {
  Tensor targets = Tensor::of(updates.shape, {places.offsets.begin(), places.offsets.end()});
  Tensor is_valid = Tensor::scalar(1, Type::kBool);
  for (const Subscript& each : places.computed) {
    const Tensor steps =
        call.combine(Operator::kMultiply, from_the_start(call, each.indices, each.extent), number(each.stride));
    targets = call.combine(Operator::kAdd, targets, steps);
    is_valid = both(call, is_valid, is_in_range(call, each));
  }
  const Tensor offsets = counting(data.shape[0]);
  for (std::int64_t i = 0; i < updates.shape[0]; ++i) {
    const Tensor is_hit = is_between(call, targets.sliced(0, i, 1), offsets, offsets);
    const Tensor written = chosen(call, is_hit, updated(call, data, updates.sliced(0, i, 1)), data);
    data = only_if(call, is_valid.sliced(0, i, 1), written);
  }
}

Tensor write_places(const Call& call, const Places& places) {
  Tensor data = call[0].reshaped({std::ssize(call[0].elements)});
  data.name.clear();
  const Tensor updates = call[2].reshaped({std::ssize(places.offsets)});
  if (places.computed.empty()) {
    write_at_offsets(call, data, places.offsets, updates);
  } else {
    write_choosing(call, data, places, updates);
  }
  return data.reshaped(call[0].shape);
}

/// The indices take the place of one axis.
Tensor gather(const Call& call) {
  const std::size_t axis = tensors::axis_index(call.integer("axis", 0), call[0].rank());
  const auto with_axis_as = [&](Shape list, const Shape& replacement) {
    list.insert(list.erase(list.begin() + static_cast<std::ptrdiff_t>(axis)), replacement.begin(), replacement.end());
    return list;
  };
  const Shape shape = with_axis_as(call[0].shape, call[1].shape);
  if (call[1].is_constant()) return call[0].picked(static_cast<std::int64_t>(axis), call[1].integers()).reshaped(shape);
  Places places = places_along(shape, with_axis_as(tensors::strides_of(call[0].shape), Shape(call[1].shape.size(), 0)));
  const Tensor indices = call[1].reshaped(with_axis_as(Shape(call[0].shape.size(), 1), call[1].shape));
  places.add(indices.broadcast(shape), call[0].shape, axis);
  return read_places(call, places, shape);
}

/// Each index stands for its own position, but along one axis.
Places places_of_elements(const Call& call) {
  const Shape& data = call[0].shape;
  const std::size_t axis = tensors::axis_index(call.integer("axis", 0), call[0].rank());
  for (std::size_t other = 0; other < data.size(); ++other) {
    if (call[1].rank() != call[0].rank() || (other != axis && call[1].shape[other] > data[other]))
      refuse("its indices do not fit its data");
  }
  Shape strides = tensors::strides_of(data);
  strides[axis] = 0;
  Places places = places_along(call[1].shape, strides);
  places.add(call[1], data, axis);
  return places;
}

/// The last axis of the indices holds a subscript for each of several axes, and what they name is taken whole. It gives
/// the shape of all that, too.
std::pair<Places, Shape> places_of_slices(const Call& call) {
  const Shape& data = call[0].shape;
  const Tensor& indices = call[1];
  const std::int64_t batch_axes = call.integer("batch_dims", 0);
  if (batch_axes < 0 || batch_axes >= indices.rank() || batch_axes + indices.shape.back() > call[0].rank() ||
      !std::equal(data.begin(), data.begin() + batch_axes, indices.shape.begin())) {
    refuse("its indices do not fit its data");
  }
  const Shape data_strides = tensors::strides_of(data);
  const std::int64_t first_whole = batch_axes + indices.shape.back();
  Shape shape(indices.shape.begin(), indices.shape.end() - 1);
  Shape spread = shape;
  Shape strides(data_strides.begin(), data_strides.begin() + batch_axes);
  strides.resize(shape.size(), 0);
  shape.insert(shape.end(), data.begin() + first_whole, data.end());
  strides.insert(strides.end(), data_strides.begin() + first_whole, data_strides.end());
  spread.resize(shape.size(), 1);
  Places places = places_along(shape, strides);
  for (std::int64_t i = 0; i < indices.shape.back(); ++i)
    places.add(indices.sliced(-1, i, 1).reshaped(spread).broadcast(shape), data,
               static_cast<std::size_t>(batch_axes + i));
  return {places, shape};
}

Tensor gather_slices(const Call& call) {
  const auto [places, shape] = places_of_slices(call);
  return read_places(call, places, shape);
}

Tensor one_hot(const Call& call) {
  const std::int64_t depth = call[1].reshaped({1}).integers()[0];
  const std::size_t axis = tensors::axis_index(call.integer("axis", -1), call[0].rank() + 1);
  Shape shape = call[0].shape;
  shape.insert(shape.begin() + static_cast<std::ptrdiff_t>(axis), 1);
  Shape along(shape.size(), 1);
  along[axis] = depth;
  const Tensor positions = counting(depth).reshaped(along);
  const Tensor indices = cast_to(call, call[0], Type::kInt64).reshaped(shape);
  const Tensor is_hot = is_between(call, from_the_start(call, indices, depth), positions, positions);
  const Tensor values = call[2].reshaped({2});
  return chosen(call, is_hot, values.sliced(0, 1, 1), values.sliced(0, 0, 1));
}

Tensor non_zero(const Call& call) {
  const std::vector<double> values = call[0].values();
  const Shape strides = tensors::strides_of(call[0].shape);
  std::vector<double> indices;
  std::int64_t count = 0;
  for (std::int64_t i = 0; i < std::ssize(values); ++i) {
    if (values[static_cast<std::size_t>(i)] == 0) continue;
    ++count;
    for (std::size_t axis = 0; axis < strides.size(); ++axis) {
      const std::int64_t index = i / strides[axis] % call[0].shape[axis];
      indices.push_back(static_cast<double>(index));
    }
  }
  return Tensor::of({count, call[0].rank()}, indices, Type::kInt64).transposed({1, 0});
}

}  // namespace

Registry indexing() {
  const auto scatter_elements = [](const Call& call) { return write_places(call, places_of_elements(call)); };
  return single_results({
      {"Gather", gather},
      {"GatherElements", [](const Call& call) { return read_places(call, places_of_elements(call), call[1].shape); }},
      {"GatherND", gather_slices},
      {"Scatter", scatter_elements},
      {"ScatterElements", scatter_elements},
      {"ScatterND", [](const Call& call) { return write_places(call, places_of_slices(call).first); }},
      {"OneHot", one_hot},
      {"NonZero", non_zero},
  });
}

}  // namespace lpcheck::onnx_operators
