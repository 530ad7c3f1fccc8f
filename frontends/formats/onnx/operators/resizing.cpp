// Resize, and Upsample, which it replaced. Positions and weights are computed in float32, as runtimes do, since that
// decides which pixel is the nearest.
#include <algorithm>
#include <cmath>
#include <numeric>

#include "frontends/formats/onnx/operators/call.hpp"
#include "lib/support/error.hpp"
#include "lib/support/text.hpp"

namespace lpcheck::onnx_operators {
namespace {

struct ResizedAxis {
  std::int64_t axis = 0;
  std::int64_t from = 0;
  std::int64_t to = 0;
  float scale = 1;
};

bool is_before_opset_11(const Call& call) { return call.node.op_type() == "Upsample" || call.opset < 11; }

std::vector<double> given_scales(const Call& call) {
  if (!is_before_opset_11(call)) return call.has(2) ? call[2].values() : std::vector<double>();
  return call.has(1) ? call[1].values() : onnx_model::numbers(call.node, "scales");
}

std::vector<ResizedAxis> resized_axes(const Call& call) {
  const std::vector<double> scales = given_scales(call);
  const Shape sizes = scales.empty() ? call[3].integers() : Shape();
  Shape axes = call.list("axes");
  if (axes.empty()) {
    axes.resize(call[0].shape.size());
    std::iota(axes.begin(), axes.end(), 0);
  }
  if (scales.size() + sizes.size() != axes.size()) refuse("it needs a scale or a size for each axis");
  std::vector<ResizedAxis> resized;
  for (std::size_t i = 0; i < axes.size(); ++i) {
    const std::int64_t from = call[0].shape[tensors::axis_index(axes[i], call[0].rank())];
    const auto extent = static_cast<float>(from);
    const float scale = scales.empty() ? static_cast<float>(sizes[i]) / extent : static_cast<float>(scales[i]);
    const std::int64_t to = scales.empty() ? sizes[i] : Tensor::scalar(std::floor(scale * extent)).integers()[0];
    if (from < 1 || tensors::element_count({to}) == 0) refuse("its input or its output is empty");
    if (call.text("coordinate_transformation_mode", "") == "align_corners" && !scales.empty() &&
        scale * extent != static_cast<float>(to))
      refuse("it aligns corners at a scale that gives no whole size, which runtimes do differently; give sizes");
    if (to != from || scale != 1) resized.push_back({axes[i], from, to, scale});
  }
  if (!resized.empty() && std::ranges::all_of(resized, [](const ResizedAxis& axis) { return axis.to == axis.from; }))
    refuse("its scales leave the size as it is, and runtimes then differ in whether they interpolate; give sizes");
  return resized;
}

/// Where a position of the output lies in the input.
float source_of(const Call& call, const ResizedAxis& axis, std::int64_t position) {
  const std::string mode =
      call.text("coordinate_transformation_mode", is_before_opset_11(call) ? "asymmetric" : "half_pixel");
  const auto x = static_cast<float>(position);
  const auto from = static_cast<float>(axis.from);
  const auto to = static_cast<float>(axis.to);
  const float centre = (x + 0.5F) / axis.scale;
  if (mode == "half_pixel") return centre - 0.5F;
  if (mode == "pytorch_half_pixel") return axis.to > 1 ? centre - 0.5F : 0;
  if (mode == "half_pixel_symmetric") return from / 2 * (1 - to / (axis.scale * from)) + centre - 0.5F;
  if (mode == "tf_half_pixel_for_nn") return centre;
  if (mode == "align_corners") return axis.to > 1 ? x * (from - 1) / (to - 1) : 0;
  if (mode != "asymmetric") refuse("its coordinate_transformation_mode {} is not supported", quote(mode));
  return x / axis.scale;
}

float nearest_to(const Call& call, const ResizedAxis& axis, float source) {
  const char* const of_old_opsets = axis.scale < 1 ? "ceil" : "floor";
  const std::string mode = call.text("nearest_mode", is_before_opset_11(call) ? of_old_opsets : "round_prefer_floor");
  const float below = std::floor(source);
  if (mode == "round_prefer_floor") return source - below > 0.5F ? below + 1 : below;
  if (mode == "round_prefer_ceil") return source - below < 0.5F ? below : below + 1;
  if (mode != "floor" && mode != "ceil") refuse("its nearest_mode {} is not supported", quote(mode));
  return mode == "floor" ? below : std::ceil(source);
}

/// Keys's cubic, with the slope `a` at a distance of 1.
float cubic_weight(float distance, float a) {
  if (distance <= 1) return ((a + 2) * distance - (a + 3)) * distance * distance + 1;
  return distance < 2 ? ((a * distance - 5 * a) * distance + 8 * a) * distance - 4 * a : 0;
}

std::int64_t position_within(const ResizedAxis& axis, float position) {
  return std::clamp<std::int64_t>(Tensor::scalar(position).integers()[0], 0, axis.from - 1);
}

Tensor interpolated(const Call& call, const Tensor& input, const ResizedAxis& axis, bool is_cubic) {
  const std::size_t taps = is_cubic ? 4 : 2;
  const auto a = static_cast<float>(call.real("cubic_coeff_a", -0.75));
  const bool excludes_outside = call.integer("exclude_outside", 0) != 0;
  std::vector<Shape> positions(taps);
  std::vector<std::vector<double>> weights(taps);
  for (std::int64_t output = 0; output < axis.to; ++output) {
    const float source = source_of(call, axis, output);
    float total = 0;
    for (std::size_t tap = 0; tap < taps; ++tap) {
      const float position = std::floor(source) - (is_cubic ? 1.0F : 0.0F) + static_cast<float>(tap);
      const float distance = std::abs(source - position);
      const bool is_left_out = excludes_outside && (position < 0 || position >= static_cast<float>(axis.from));
      const float weight = is_left_out ? 0 : is_cubic ? cubic_weight(distance, a) : 1 - distance;
      positions[tap].push_back(position_within(axis, position));
      weights[tap].push_back(weight);
      total += weight;
    }
    for (std::vector<double>& of_tap : weights) of_tap.back() /= excludes_outside ? total : 1;
  }
  Shape shape(input.shape.size() - tensors::axis_index(axis.axis, input.rank()), 1);
  shape[0] = axis.to;
  const auto term = [&](std::size_t tap) {
    return call.combine(Operator::kMultiply, input.picked(axis.axis, positions[tap]), Tensor::of(shape, weights[tap]));
  };
  Tensor sum = term(0);
  for (std::size_t tap = 1; tap < taps; ++tap) sum = call.combine(Operator::kAdd, sum, term(tap));
  return sum;
}

Tensor resize(const Call& call) {
  const std::string mode = call.text("mode", "nearest");
  if (mode != "nearest" && mode != "linear" && mode != "cubic") refuse("its mode {} is not supported", quote(mode));
  if (mode != "nearest" && is_integer(call[0].type)) refuse("it interpolates integers; cast the image to float first");
  Tensor result = call[0];
  for (const ResizedAxis& axis : resized_axes(call)) {
    if (mode != "nearest") {
      result = interpolated(call, result, axis, mode == "cubic");
      continue;
    }
    Shape positions;
    for (std::int64_t output = 0; output < axis.to; ++output)
      positions.push_back(position_within(axis, nearest_to(call, axis, source_of(call, axis, output))));
    result = result.picked(axis.axis, positions);
  }
  return result;
}

}  // namespace

Registry resizing() { return single_results({{"Resize", resize}, {"Upsample", resize}}); }

}  // namespace lpcheck::onnx_operators
