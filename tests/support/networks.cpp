#include "tests/support/networks.hpp"

#include <gmock/gmock.h>

#include <fstream>

#include "lib/network/tape.hpp"
#include "lib/support/random.hpp"

namespace lpcheck::test {

nlohmann::json vectors(const std::string& name) {
  return nlohmann::json::parse(std::ifstream(LPCHECK_SOURCE_DIR "/tests/data/vectors/" + name + ".json"));
}

std::vector<double> evaluate(const Graph& graph, NodeId node, const std::vector<double>& input) {
  Tape<double> tape(graph, {&node, 1}, 1);
  std::ranges::copy(input, tape.values(Graph::kInputNode).begin());
  tape.forward();
  return {tape.values(node).begin(), tape.values(node).end()};
}

void expect_finite_differences(const Graph& graph, NodeId output, std::size_t batch) {
  constexpr std::size_t kSteps = 4;
  Random random(1);
  Tape<double> tape(graph, {&output, 1}, batch, kSteps);
  for (std::size_t w = 0; w < tape.weights().size(); ++w) {
    if (graph.is_trainable(w)) tape.weights()[w] += random.uniform(-0.3, 0.3);
  }
  for (std::size_t t = 0; t < kSteps; ++t)
    std::ranges::generate(tape.values(Graph::kInputNode, t), [&] { return random.normal(); });
  tape.set_fresh(2, batch / 2, true);
  tape.drop_out(7);
  const auto loss = [&] {
    tape.forward();
    double sum = 0;
    for (std::size_t t = 0; t < kSteps; ++t) {
      for (const double value : tape.values(output, t)) sum += value;
    }
    return sum;
  };
  loss();
  tape.clear_gradients();
  for (std::size_t t = 0; t < kSteps; ++t) std::ranges::fill(tape.gradients(output, t), 1);
  tape.backward();
  for (std::size_t w = 0; w < tape.weights().size(); ++w) {
    if (!graph.is_trainable(w)) continue;
    tape.weights()[w] += 1e-6;
    const double above = loss();
    tape.weights()[w] -= 2e-6;
    const double slope = (above - loss()) / 2e-6;
    tape.weights()[w] += 1e-6;
    ASSERT_NEAR(tape.weight_gradients()[w], slope, 1e-6 * (1 + std::abs(slope))) << "weight " << w;
  }
}

}  // namespace lpcheck::test
