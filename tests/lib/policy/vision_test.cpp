#include "lib/policy/vision.hpp"

#include <gmock/gmock.h>

#include "lib/network/image_layers.hpp"
#include "lib/network/product.hpp"
#include "lib/network/tape.hpp"
#include "lib/support/error.hpp"
#include "tests/support/networks.hpp"

namespace lpcheck::test {
namespace {

TEST(Vision, TiledProductsHaveTheBitsOfThePlainLoop) {
  Random random(0);
  for (const std::size_t rows : {1, 7, 24, 127}) {
    for (const std::size_t columns : {1, 6, 15}) {
      constexpr std::size_t kInner = 5;
      const std::size_t step = rows + 3;
      std::vector<float> left(step * kInner);
      std::vector<float> right(kInner * columns);
      std::vector<float> out(step * columns);
      for (auto* values : {&left, &right, &out})
        std::ranges::generate(*values, [&] { return static_cast<float>(random.normal()); });
      std::vector<float> expected = out;
      for (std::size_t at = 0; at < out.size(); ++at) {
        for (std::size_t k = 0; k < kInner && at % step < rows; ++k)
          expected[at] += left[k * step + at % step] * right[k * columns + at / step];
      }
      add_product<float>({rows, kInner, columns}, {out.data(), step}, {left.data(), step}, {right.data(), 1, columns});
      EXPECT_EQ(out, expected) << rows << " by " << columns;
    }
  }
}

TEST(Vision, TheCameraNetworkMatchesPyTorch) {
  const nlohmann::json file = vectors("vision");
  const std::size_t height = file["config"]["height"];
  const std::size_t width = file["config"]["width"];
  const std::size_t kept_every = file["config"]["kept_every"];
  const auto sine = [](std::size_t i) { return std::sin(static_cast<double>(i * i % 1009)); };
  Graph graph(height * width * 3);
  Random random(0);
  const NodeId features = camera_features({&graph, Graph::kInputNode}, height, width, random).node;
  for (std::size_t w = 0; w < file["config"]["weights"]; ++w) graph.weights()[w] = 0.5 * sine(w);

  for (const std::size_t batch : {1, 3}) {
    // The last sequence has the reference's image, and the others must not disturb it.
    Tape<double> tape(graph, {&features, 1}, batch);
    const auto ours = [&](std::size_t i) { return i * batch + batch - 1; };
    std::ranges::generate(tape.values(Graph::kInputNode), [&] { return random.normal(); });
    for (std::size_t i = 0; i < graph.inputs(); ++i) tape.values(Graph::kInputNode)[ours(i)] = sine(i);
    tape.forward();
    tape.clear_gradients();
    ASSERT_EQ(graph.width(features), file["features"].size());
    for (std::size_t i = 0; i < graph.width(features); ++i) {
      ASSERT_NEAR(tape.values(features)[ours(i)], file["features"][i], 1e-9);
      tape.gradients(features)[ours(i)] = 2 * tape.values(features)[ours(i)];
    }
    tape.backward();
    for (std::size_t i = 0; i < file["grad_weights"].size(); ++i)
      ASSERT_NEAR(tape.weight_gradients()[i * kept_every], file["grad_weights"][i], 1e-8);
    for (std::size_t i = 0; i < file["grad_image"].size(); ++i)
      ASSERT_NEAR(tape.gradients(Graph::kInputNode)[ours(i * kept_every)], file["grad_image"][i], 1e-8);
  }
}

TEST(Vision, ConvolutionNormalisationAndDropoutPassFiniteDifferences) {
  Graph graph(std::size_t{5} * 4 * 2);
  const auto convolved = [&](NodeId image, const Convolution& shape) {
    const std::size_t weights = graph.add_weights("", std::vector((shape.fan_in() + 1) * shape.filters, 0.0), true);
    return graph.add({Operator::kConvolution, shape.outputs(), {image}, shape.indices(), weights});
  };
  NodeId node = convolved(Graph::kInputNode, {5, 4, 2, 4, 3, 1, 1});
  node = graph.add({Operator::kGroupNorm, 80, {node}, {4, 2}, graph.add_weights("", std::vector(8, 0.7), true)});
  node = graph.add({Operator::kDropout, 80, {graph.apply(Operator::kElu, node)}, {30}});
  node = graph.apply(Operator::kSin, convolved(node, {5, 4, 4, 2, 3, 2, 2}));
  expect_finite_differences(graph, node, 1);
  expect_finite_differences(graph, node, 3);
}

TEST(Vision, DropoutActsOnlyInTrainingAndKeepsTheMean) {
  Graph graph(10000);
  const NodeId node = graph.add({Operator::kDropout, 10000, {Graph::kInputNode}, {30}});
  Tape<double> tape(graph, {&node, 1}, 1);
  const auto outputs = [&] {
    std::ranges::fill(tape.values(Graph::kInputNode), 0.7);
    tape.forward();
    return std::vector(tape.values(node).begin(), tape.values(node).end());
  };
  EXPECT_EQ(outputs(), std::vector(10000, 0.7));
  tape.drop_out(1);
  const std::vector<double> first = outputs();
  EXPECT_NEAR(std::ranges::count(first, 0), 3000, 150);
  EXPECT_DOUBLE_EQ(std::ranges::max(first), 1);
  tape.drop_out(2);
  EXPECT_NE(outputs(), first);
}

TEST(Vision, RefusesLayersThatDoNotFit) {
  Graph graph(12);
  graph.add_weights("", std::vector(13, 0.0), true);
  EXPECT_NO_THROW(graph.add({Operator::kConvolution, 1, {0}, {2, 2, 3, 1, 2, 1, 0}}));
  for (const GraphNode& node : std::vector<GraphNode>{{Operator::kConvolution, 1, {0}, {2, 2, 3, 1, 2, 1, 0}, 1},
                                                      {Operator::kConvolution, 2, {0}, {2, 2, 3, 1, 2, 1, 0}},
                                                      {Operator::kConvolution, 1, {0}, {2, 2, 3, 1, 2, 0, 0}},
                                                      {Operator::kConvolution, 16, {0}, {2, 2, 3, 1, 1, 1, 1}},
                                                      {Operator::kConvolution, 1, {0}, {2, 2, 3}},
                                                      {Operator::kGroupNorm, 12, {0}, {3, 2}},
                                                      {Operator::kGroupNorm, 12, {0}, {5, 1}},
                                                      {Operator::kGroupNorm, 12, {0}, {12, 1}},
                                                      {Operator::kDropout, 12, {0}, {100}}}) {
    EXPECT_THROW(graph.add(node), InputError);
  }
}

}  // namespace
}  // namespace lpcheck::test
