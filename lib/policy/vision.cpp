#include "lib/policy/vision.hpp"

#include <fmt/core.h>

#include <array>
#include <cmath>

#include "lib/network/image_layers.hpp"

namespace lpcheck {
namespace {

struct Stage {
  std::uint32_t filters, kernel, stride, padding;
  /// The paper has 16, which does not divide 24 or 36; those take the nearest divisor. 0 for a bare convolution.
  std::uint32_t groups;
};

constexpr std::array<Stage, 5> kStages{
    {{24, 5, 2, 2, 12}, {36, 5, 2, 2, 12}, {48, 3, 2, 1, 16}, {64, 3, 1, 1, 16}, {64, 3, 1, 1, 0}}};
constexpr std::uint32_t kDropoutPercent = 30;

Signal convolved(Signal image, const Convolution& shape, const std::string& name, Random& random) {
  const double bound = 1 / std::sqrt(static_cast<double>(shape.fan_in()));
  std::vector<double> weights((shape.fan_in() + 1) * shape.filters);
  for (double& weight : weights) weight = random.uniform(-bound, bound);
  Graph& graph = *image.graph;
  const std::size_t offset = graph.add_weights(name, weights, true);
  return {&graph, graph.add({Operator::kConvolution, shape.outputs(), {image.node}, shape.indices(), offset})};
}

Signal activated(Signal image, const Stage& stage, const std::string& name) {
  std::vector<double> weights(stage.filters, 1);
  weights.resize(2 * weights.size());
  Graph& graph = *image.graph;
  const std::size_t offset = graph.add_weights(name, weights, true);
  const NodeId normalised =
      graph.add({Operator::kGroupNorm, image.width(), {image.node}, {stage.filters, stage.groups}, offset});
  const NodeId active = graph.apply(Operator::kElu, normalised);
  return {&graph, graph.add({Operator::kDropout, image.width(), {active}, {kDropoutPercent}})};
}

Signal mean_of_rows(Signal image, std::size_t rows) {
  const std::size_t row_size = image.width() / rows;
  std::vector<std::uint32_t> places(image.width());
  for (std::size_t i = 0; i < places.size(); ++i) places[i] = static_cast<std::uint32_t>(i % row_size);
  return image.scatter(std::move(places), row_size) / static_cast<double>(rows);
}

}  // namespace

Signal camera_features(Signal image, std::size_t height, std::size_t width, Random& random) {
  std::size_t channels = 3;
  for (std::size_t s = 0; s < kStages.size(); ++s) {
    const Stage& stage = kStages.at(s);
    const Convolution shape{height, width, channels, stage.filters, stage.kernel, stage.stride, stage.padding};
    image = convolved(image, shape, fmt::format("convolution.{}", s), random);
    if (stage.groups > 0) image = activated(image, stage, fmt::format("group_norm.{}", s));
    height = shape.out_height();
    width = shape.out_width();
    channels = shape.filters;
  }
  return mean_of_rows(image, height);
}

}  // namespace lpcheck
