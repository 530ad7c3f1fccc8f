// Convolution and pooling, in any number of dimensions. Both lay their input out as one row for each window. A
// convolution is then a dense layer on each row, and pooling a reduction of it.
#include <algorithm>
#include <numeric>
#include <set>

#include "frontends/formats/onnx/operators/products.hpp"
#include "frontends/formats/onnx/operators/reduction.hpp"
#include "lib/support/error.hpp"
#include "lib/support/text.hpp"

namespace lpcheck::onnx_operators {
namespace {

/// How a window moves along one axis.
struct Slide {
  std::int64_t extent;
  std::int64_t kernel;
  std::int64_t stride;
  std::int64_t dilation;
  std::int64_t before = 0;  ///< padding
  std::int64_t after = 0;
  std::int64_t steps = 0;

  [[nodiscard]] std::int64_t reach() const { return (kernel - 1) * dilation + 1; }
  /// The padding beyond `after` that a last window covers when the count of steps was rounded up.
  [[nodiscard]] std::int64_t overhang() const {
    return std::max<std::int64_t>((steps - 1) * stride + reach() - (before + extent + after), 0);
  }
};

/// One entry of an attribute. The least that it may be is also its default.
std::int64_t listed(const Call& call, const char* name, std::size_t i, std::int64_t least) {
  const Shape list = call.list(name);
  const std::int64_t value = list.empty() ? least : list.at(i);
  if (value < least) refuse("its {} hold {}", name, value);
  std::ignore = tensors::element_count({value});
  return value;
}

std::string auto_padding(const Call& call) {
  std::string padding = call.text("auto_pad", "");
  if (!std::set<std::string_view>{"", "NOTSET", "VALID", "SAME_UPPER", "SAME_LOWER"}.contains(padding))
    refuse("its auto_pad {} is not supported", quote(padding));
  return padding;
}

Slide slide_along(const Call& call, const Shape& kernel, std::size_t axis) {
  Slide slide{call[0].shape[axis + 2], kernel[axis], listed(call, "strides", axis, 1),
              listed(call, "dilations", axis, 1)};
  const std::string padding = auto_padding(call);
  if (padding.starts_with("SAME")) {
    if (slide.dilation > 1 && call.node.op_type().ends_with("Pool"))
      refuse("runtimes differ in how they pad a dilated window; give pads in place of auto_pad");
    slide.steps = (slide.extent + slide.stride - 1) / slide.stride;
    const std::int64_t total = slide.overhang();
    slide.before = padding == "SAME_UPPER" ? total / 2 : total - total / 2;
    slide.after = total - slide.before;
    return slide;
  }
  slide.before = listed(call, "pads", axis, 0);
  slide.after = listed(call, "pads", axis + kernel.size(), 0);
  const std::int64_t room = slide.before + slide.extent + slide.after - slide.reach();
  if (room < 0) refuse("its kernel is larger than its input");
  slide.steps = room / slide.stride + 1;
  // A window never starts in the padding at the end.
  if (call.integer("ceil_mode", 0) != 0 && room % slide.stride != 0 &&
      slide.steps * slide.stride < slide.before + slide.extent)
    ++slide.steps;
  return slide;
}

class Windows {
 public:
  Windows(const Call& call, const Shape& kernel) : input_(call[0].shape) {
    if (kernel.empty() || kernel.size() + 2 != input_.size() || call[0].elements.empty() ||
        tensors::element_count(kernel) == 0)
      refuse("its kernel does not fit its input");
    for (std::size_t axis = 0; axis < kernel.size(); ++axis) slides_.push_back(slide_along(call, kernel, axis));
  }

  /// With the first two axes as given.
  [[nodiscard]] Shape output(std::int64_t batch, std::int64_t channels) const {
    Shape shape{batch, channels};
    for (const Slide& slide : slides_) shape.push_back(slide.steps);
    return shape;
  }

  /// Gives the axes batch, channel, window and place in the window. `overhang` fills what lies beyond the padding.
  [[nodiscard]] Tensor of(Tensor tensor, tensors::Element padding, double overhang) const {
    for (std::size_t i = 0; i < slides_.size(); ++i)
      tensor = tensor.padded(i + 2, slides_[i].before, slides_[i].after, padding);
    for (std::size_t i = 0; i < slides_.size(); ++i)
      tensor = tensor.padded(i + 2, 0, slides_[i].overhang(), {{}, overhang});
    const Shape along = tensors::strides_of(tensor.shape);
    Shape shape = output(input_[0], input_[1]);
    Shape strides{along[0], along[1]};
    for (std::size_t i = 0; i < slides_.size(); ++i) strides.push_back(along[i + 2] * slides_[i].stride);
    for (std::size_t i = 0; i < slides_.size(); ++i) {
      shape.push_back(slides_[i].kernel);
      strides.push_back(along[i + 2] * slides_[i].dilation);
    }
    Tensor all = tensor.strided(shape, strides);
    const auto count = static_cast<std::int64_t>(tensors::element_count(output(1, 1)));
    const std::int64_t size = std::ssize(all.elements) / (input_[0] * input_[1] * count);
    return std::move(all).reshaped({input_[0], input_[1], count, size});
  }

  [[nodiscard]] bool is_padded() const {
    return std::ranges::any_of(slides_, [](const Slide& slide) { return slide.before + slide.after > 0; });
  }

 private:
  Shape input_;
  std::vector<Slide> slides_;
};

Tensor convolution(const Call& call) {
  const Tensor& kernel = call[1];
  const std::int64_t groups = call.integer("group", 1);
  if (kernel.rank() < 3 || call[0].rank() != kernel.rank() || kernel.elements.empty() || groups < 1 ||
      kernel.shape[0] % groups != 0 || kernel.shape[1] * groups != call[0].shape[1]) {
    refuse("its kernel does not fit its input");
  }
  const Windows windows(call, {kernel.shape.begin() + 2, kernel.shape.end()});
  // The input and the padding's zero lie in one node, so that each window is a plain gather.
  Signal source = call[0].signal(call.graph);
  const auto size = static_cast<std::uint32_t>(source.width());
  if (windows.is_padded()) source = source.then({&call.graph, call.graph.filled(1, 0)});
  Tensor input = call[0];
  for (std::uint32_t i = 0; i < size; ++i) input.elements[i] = {Slot{source.node, i}};
  Tensor patches = windows.of(std::move(input), {Slot{source.node, size}}, 0).transposed({0, 2, 1, 3});
  const std::int64_t batch = patches.shape[0];
  const std::int64_t filters = kernel.shape[0];
  const std::int64_t fan_in = std::ssize(kernel.elements) / filters;
  const std::int64_t count = patches.shape[1];
  const Tensor rows = std::move(patches).reshaped({batch, count, groups * fan_in});
  const Tensor matrix = kernel.reshaped({filters, fan_in});
  const auto laid_out = [&](const Tensor& result) {
    return result.transposed({0, 2, 1}).reshaped(windows.output(batch, filters));
  };
  if (groups == 1 && matrix.is_constant() && (!call.has(2) || call[2].is_constant()))
    return laid_out(tensors::linear_map(call.graph, rows, matrix, call.optional(2)));

  std::vector<Tensor> parts;
  for (std::int64_t group = 0; group < groups; ++group) {
    const Tensor own = groups == 1 ? matrix : matrix.sliced(0, group * (filters / groups), filters / groups);
    parts.push_back(product(call, rows.sliced(2, group * fan_in, fan_in), own.transposed({1, 0})));
  }
  Tensor result = tensors::joined(parts, 2);
  if (call.has(2)) result = call.combine(Operator::kAdd, result, call[2].reshaped({filters}));
  return laid_out(result);
}

/// The zero point of the kernel may be one for each filter.
Tensor integer_convolution(const Call& call) {
  const auto centred = [&](std::size_t i) {
    Tensor factor = call[i].converted(Type::kInt32);
    if (!call.has(i + 2)) return factor;
    Shape shape(factor.shape.size(), 1);
    shape.at(0) = std::ssize(call[i + 2].elements);
    return call.combine(Operator::kSubtract, factor, call[i + 2].converted(Type::kInt32).reshaped(shape));
  };
  const Tensor input = centred(0);
  const Tensor kernel = centred(1);
  return convolution({call.graph, call.node, call.opset, {&input, &kernel}, call.directory});
}

/// For each position that a transposed convolution's kernel passes over along an axis: the input's, or -1 for a zero.
Shape spread_positions(const Call& call, std::size_t axis) {
  const std::size_t axes = call[0].shape.size() - 2;
  const std::int64_t extent = call[0].shape[axis + 2];
  const std::int64_t stride = listed(call, "strides", axis, 1);
  const std::int64_t reach = (call[1].shape[axis + 2] - 1) * listed(call, "dilations", axis, 1) + 1;
  const std::int64_t whole = stride * (extent - 1) + listed(call, "output_padding", axis, 0) + reach;
  std::int64_t before = listed(call, "pads", axis, 0);
  std::int64_t size = whole - before - listed(call, "pads", axis + axes, 0);
  const Shape wanted = call.list("output_shape");
  const std::string padding = auto_padding(call);
  if (!wanted.empty() || padding.starts_with("SAME")) {
    size = wanted.empty() ? extent * stride : wanted.at(wanted.size() - axes + axis);
    if (wanted.empty() && whole < size)
      refuse(
          "runtimes differ in how they pad a kernel that is shorter than its stride; give pads in place of auto_pad");
    const std::int64_t total = std::max<std::int64_t>(whole - size, 0);
    before = padding == "SAME_UPPER" ? total / 2 : total - total / 2;
  }
  if (size < 1) refuse("its padding leaves no output");
  Shape positions(tensors::element_count({size + reach - 1}));
  for (std::size_t i = 0; i < positions.size(); ++i) {
    const std::int64_t place = static_cast<std::int64_t>(i) + before - (reach - 1);
    positions[i] = place >= 0 && place % stride == 0 && place / stride < extent ? place / stride : -1;
  }
  return positions;
}

/// It is a convolution of the input, spread out with zeros, by the kernel turned round.
Tensor transposed_convolution(const Call& call) {
  const std::int64_t groups = call.integer("group", 1);
  const Shape& shape = call[1].shape;
  if (shape.size() < 3 || call[0].shape.size() != shape.size() || call[1].elements.empty() || groups < 1 ||
      shape[0] % groups != 0)
    refuse("its kernel does not fit its input");
  Tensor input = call[0];
  for (std::size_t axis = 2; axis < shape.size(); ++axis)
    input = input.padded(axis, 0, 1, {}).picked(static_cast<std::int64_t>(axis), spread_positions(call, axis - 2));

  const std::int64_t size = std::ssize(call[1].elements) / (shape[0] * shape[1]);
  Shape backwards(static_cast<std::size_t>(size));
  std::iota(backwards.rbegin(), backwards.rend(), 0);
  Shape turned = shape;
  turned[0] = groups * shape[1];
  turned[1] = shape[0] / groups;
  const Tensor kernel = call[1]
                            .reshaped({groups, turned[1], shape[1], size})
                            .transposed({0, 2, 1, 3})
                            .picked(3, backwards)
                            .reshaped(turned);
  onnx::NodeProto plain = node_of("Conv");
  for (const onnx::AttributeProto& attribute : call.node.attribute()) {
    if (attribute.name() == "group" || attribute.name() == "dilations") *plain.add_attribute() = attribute;
  }
  return call.through(plain, {&input, &kernel, call.optional(2)}).at(0);
}

/// ONNX Runtime's fusion of a convolution, a residual sum and an activation.
Tensor fused_convolution(const Call& call) {
  const Tensor sum = call.has(3) ? call.combine(Operator::kAdd, convolution(call), call[3]) : convolution(call);
  return with_fused_activation(call, sum);
}

/// The kernel of a global pooling is its whole input.
Shape pooling_kernel(const Call& call) {
  if (!call.node.op_type().starts_with("Global")) return call.list("kernel_shape");
  return call[0].rank() > 2 ? Shape(call[0].shape.begin() + 2, call[0].shape.end()) : Shape();
}

Tensor max_pooling(const Call& call) {
  const Windows windows(call, pooling_kernel(call));
  Tensor patches = windows.of(call[0], {{}, std::nan("")}, std::nan(""));
  // Padding never wins, so another element of its window can stand in for it.
  const auto is_padding = [](const tensors::Element& element) { return !element.slot && std::isnan(element.value); };
  const auto size = static_cast<std::size_t>(patches.shape[3]);
  for (std::size_t first = 0; first < patches.elements.size(); first += size) {
    const std::span window = std::span(patches.elements).subspan(first, size);
    const auto inside = std::ranges::find_if_not(window, is_padding);
    if (inside == window.end()) refuse("a window holds only padding");
    std::ranges::replace_if(window, is_padding, tensors::Element(*inside));
  }
  const Signal greatest = Reduction(call.graph, patches.shape, {3}).chained(Operator::kMax, patches.signal(call.graph));
  return Tensor::of(windows.output(patches.shape[0], patches.shape[1]), greatest, call[0].type);
}

Tensor average_pooling(const Call& call) {
  const Windows windows(call, pooling_kernel(call));
  const Tensor patches = windows.of(call[0], {}, 0);
  const Tensor counted = windows.of(Tensor::scalar(1).broadcast(call[0].shape),
                                    {{}, call.integer("count_include_pad", 0) != 0 ? 1.0 : 0.0}, 0);
  const Shape shape = windows.output(patches.shape[0], patches.shape[1]);
  std::vector<double> counts(tensors::element_count(shape));
  for (std::size_t i = 0; i < counted.elements.size(); ++i)
    counts[i / static_cast<std::size_t>(counted.shape[3])] += counted.elements[i].value;
  const Signal sums = Reduction(call.graph, patches.shape, {3}).sum(patches.signal(call.graph));
  return call.combine(Operator::kDivide, Tensor::of(shape, sums, call[0].type), Tensor::of(shape, counts));
}

}  // namespace

Registry convolutions() {
  return folding_constants(single_results({{"Conv", convolution},
                                           {"ConvInteger", integer_convolution},
                                           {"ConvTranspose", transposed_convolution},
                                           {"com.microsoft.FusedConv", fused_convolution}}));
}

Registry poolings() {
  return folding_constants(single_results({{"MaxPool", max_pooling},
                                           {"GlobalMaxPool", max_pooling},
                                           {"AveragePool", average_pooling},
                                           {"GlobalAveragePool", average_pooling}}));
}

}  // namespace lpcheck::onnx_operators
