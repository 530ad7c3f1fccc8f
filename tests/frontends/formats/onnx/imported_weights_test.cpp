#include <gmock/gmock.h>

#include <fstream>

#include "frontends/formats/onnx/model.hpp"
#include "frontends/formats/stored/policy_file.hpp"
#include "lib/train/training_state.hpp"
#include "tests/support/networks.hpp"

namespace lpcheck::test {
namespace {

std::string sample_bytes(const std::string& name) {
  std::ifstream stream(LPCHECK_SOURCE_DIR "/tests/data/" + name, std::ios::binary);
  return {std::istreambuf_iterator<char>(stream), {}};
}

Policy imported(const std::string& name) { return read_onnx_policy(sample_bytes(name), name, std::nullopt, {}).policy; }

class ImportedWeights : public testing::TestWithParam<const char*> {};

TEST_P(ImportedWeights, KeepTheirNamesAndAreStoredOnce) {
  const Policy policy = imported(GetParam());
  const onnx::ModelProto model = onnx_model::parse(sample_bytes(GetParam()), "");
  for (const onnx::TensorProto& stored : model.graph().initializer()) {
    if (stored.dims_size() < 2 || stored.name().starts_with("critic")) continue;
    const Parameter& ours = policy.graph.parameter(stored.name());
    EXPECT_TRUE(ours.trainable) << stored.name();
    EXPECT_TRUE(std::ranges::is_permutation(policy.graph.weights().subspan(ours.offset, ours.size),
                                            onnx_model::values(stored, {})));
  }
  for (const Parameter& parameter : policy.graph.parameters())
    EXPECT_THAT(parameter.name, testing::Not(testing::HasSubstr("#")));
}

TEST_P(ImportedWeights, PassFiniteDifferences) {
  const Policy policy = imported(GetParam());
  expect_finite_differences(policy.graph, policy.action);
}

TEST_P(ImportedWeights, AStepOfDescentLowersALoss) {
  Policy policy = imported(GetParam());
  const std::vector<double> state(policy.graph.inputs(), 0.3);
  Tape<double> tape(policy.graph, {&policy.action, 1}, 1);
  std::ranges::copy(state, tape.values(Graph::kInputNode).begin());
  tape.forward();
  tape.clear_gradients();
  // The loss is the first action itself.
  tape.gradients(policy.action)[0] = 1;
  tape.backward();
  TrainingState training;
  Adam adam = optimiser_for(training, "actor", policy.graph);
  adam.step(tape.weight_gradients(), 1e-3, 0);
  std::ranges::copy(adam.weights(), policy.graph.weights().begin());
  EXPECT_LT(evaluate(policy.graph, policy.action, state)[0], tape.values(policy.action)[0] - 1e-4);
}

INSTANTIATE_TEST_SUITE_P(PyTorch, ImportedWeights,
                         testing::Values("onnx/lstm_script.onnx", "onnx/gru_script.onnx", "onnx/lstm_cell_dynamo.onnx",
                                         "onnx/branching_script.onnx"));

}  // namespace
}  // namespace lpcheck::test
