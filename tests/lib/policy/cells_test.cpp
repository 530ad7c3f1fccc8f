#include "lib/policy/cells.hpp"

#include <gmock/gmock.h>

#include <set>

#include "lib/env/classic_control.hpp"
#include "lib/policy/architectures.hpp"
#include "tests/support/networks.hpp"

namespace lpcheck::test {
namespace {

using nlohmann::json;
using Numbers = std::vector<double>;

Numbers flat_numbers(const json& value) {
  if (value.is_number()) return {value.get<double>()};
  Numbers numbers;
  for (const json& part : value) std::ranges::copy(flat_numbers(part), std::back_inserter(numbers));
  return numbers;
}

void expect_near(std::span<const double> found, const Numbers& expected, const std::string& what) {
  EXPECT_THAT(Numbers(found.begin(), found.end()), testing::Pointwise(testing::DoubleNear(1e-9), expected)) << what;
}

Synapses synapses_from(const json& adjacency) {
  Synapses synapses;
  for (std::uint32_t source = 0; source < adjacency.size(); ++source) {
    for (std::uint32_t target = 0; target < adjacency[source].size(); ++target) {
      if (adjacency[source][target] == 0) continue;
      synapses.sources.push_back(source);
      synapses.targets.push_back(target);
      synapses.signs.push_back(adjacency[source][target]);
    }
  }
  return synapses;
}

/// The reference's values for one of our parameters. It has PyTorch's names, and a value for each absent synapse.
Numbers reference_values(const json& file, const char* section, const std::string& name) {
  const bool classic = name.starts_with("ih.") || name.starts_with("hh.");
  const json& entry = file[section].at(classic ? name.substr(3) + "_" + name.substr(0, 2) + "_l0" : name);
  if (!file.contains("adjacency") || !entry[0].is_array()) return flat_numbers(entry);
  const Synapses synapses = synapses_from(file[name.starts_with("sensory") ? "sensory_adjacency" : "adjacency"]);
  Numbers values;
  for (std::size_t i = 0; i < synapses.signs.size(); ++i)
    values.push_back(entry[synapses.sources[i]][synapses.targets[i]]);
  return values;
}

void expect_reference(const std::string& name) {
  const json file = vectors(name);
  const auto with_cell = [](const json& hidden, const json& cell) {
    return flat_numbers(cell.is_null() ? hidden : json{hidden, cell});
  };
  const Numbers start = with_cell(file["h0"], file.value("c0", json()));
  Graph graph(file["inputs"][0].size(), start.size());
  Random random(0);
  CellBuilder builder(graph, random);
  const Signal input{&graph, Graph::kInputNode};
  const Signal memory{&graph, Graph::kMemoryNode};
  NodeId output = 0;
  if (name == "ncp") {
    const auto circuit = builder.ncp(
        input, memory, {1, 4, 10, synapses_from(file["sensory_adjacency"]), synapses_from(file["adjacency"])});
    graph.set_next_memory(circuit.potentials.back().node);
    output = circuit.output.node;
  } else {
    const Signal next = name == "gru"    ? builder.gru(input, memory)
                        : name == "lstm" ? builder.lstm(input, memory)
                                         : builder.cfc(input, memory, 10, name == "cfc_default");
    graph.set_next_memory(next.node);
    output = next.slice(0, 4).node;
  }
  std::vector<Parameter> trained = graph.parameters();
  std::erase_if(trained, [](const Parameter& parameter) { return !parameter.trainable; });
  ASSERT_EQ(trained.size(), file["params"].size());
  for (const Parameter& parameter : trained)
    std::ranges::copy(reference_values(file, "params", parameter.name), graph.weights(parameter.name).begin());

  const std::size_t steps = file["inputs"].size();
  Tape<double> tape(graph, {&output, 1}, 1, steps);
  std::ranges::copy(start, tape.values(Graph::kMemoryNode).begin());
  for (std::size_t t = 0; t < steps; ++t)
    std::ranges::copy(flat_numbers(file["inputs"][t]), tape.values(Graph::kInputNode, t).begin());
  tape.forward();
  tape.clear_gradients();
  for (std::size_t t = 0; t < steps; ++t) {
    expect_near(tape.values(graph.next_memory(), t),
                with_cell(file["hidden"][t], file.contains("cell") ? file["cell"][t] : json()), "hidden");
    expect_near(tape.values(output, t), flat_numbers(file["outputs"][t]), "outputs");
    std::ranges::transform(tape.values(output, t), tape.gradients(output, t).begin(),
                           [](double value) { return 2 * value; });
  }
  tape.backward();
  for (const Parameter& parameter : trained) {
    expect_near(tape.weight_gradients().subspan(parameter.offset, parameter.size),
                reference_values(file, "grads", parameter.name), parameter.name);
  }
  for (std::size_t t = 0; t < steps; ++t)
    expect_near(tape.gradients(Graph::kInputNode, t), flat_numbers(file["grad_inputs"][t]), "grad_inputs");
  expect_near(tape.gradients(Graph::kMemoryNode), with_cell(file["grad_h0"], file.value("grad_c0", json())), "grad_h0");
}

TEST(Cells, GruMatchesPyTorch) { expect_reference("gru"); }
TEST(Cells, LstmMatchesPyTorch) { expect_reference("lstm"); }
TEST(Cells, CfcMatchesNcps) { expect_reference("cfc"); }
TEST(Cells, GatedCfcMatchesNcps) { expect_reference("cfc_default"); }
TEST(Cells, NcpMatchesNcps) { expect_reference("ncp"); }

TEST(Cells, EveryArchitecturePassesFiniteDifferences) {
  for (const std::string_view architecture : kArchitectures) {
    SCOPED_TRACE(architecture);
    Random random(0);
    const Policy policy = make_policy(architecture, 3, 2, {.features = 5}, random);
    expect_finite_differences(policy.graph, policy.action);
  }
}

TEST(Cells, TheOtherOperatorsPassFiniteDifferences) {
  Graph graph(2);
  const Signal x = Signal{&graph, Graph::kInputNode} * Signal{&graph, graph.variable("scale", Numbers{0.7, -1.2})};
  const Signal bounded =
      x(Operator::kSin).with(Operator::kMin, x(Operator::kCos)).with(Operator::kMax, x(Operator::kErf));
  expect_finite_differences(graph, (bounded(Operator::kExp) + 1.0)(Operator::kSqrt)(Operator::kLog).node);
}

TEST(Cells, FusedSynapsesAgreeWithTheirEquations) {
  const auto outcome = [](SynapseForm form) {
    Random random(0);
    const Policy policy = make_policy("ncp", 5, 2, {}, random, form);
    Tape<double> tape(policy.graph, {&policy.action, 1}, 3, 2);
    for (std::size_t t = 0; t < 2; ++t)
      std::ranges::generate(tape.values(Graph::kInputNode, t), [&] { return random.normal(); });
    tape.forward();
    tape.clear_gradients();
    std::ranges::generate(tape.gradients(policy.action, 1), [&] { return random.normal(); });
    tape.backward();
    Numbers numbers(tape.weight_gradients().begin(), tape.weight_gradients().end());
    std::ranges::copy(tape.values(policy.action, 1), std::back_inserter(numbers));
    return numbers;
  };
  expect_near(outcome(SynapseForm::kFused), outcome(SynapseForm::kSpelledOut), "gradients and actions");
}

TEST(Cells, AWideLayerPassesFiniteDifferences) {
  Graph graph(2);
  Random random(0);
  CellBuilder builder(graph, random);
  const Signal wide = builder.layer("wide", {&graph, Graph::kInputNode}, 67)(Operator::kTanh);
  expect_finite_differences(graph, builder.layer("narrow", wide, 3).node, 9);
}

TEST(Cells, WiringLeavesNoNeuronUnconnected) {
  for (std::uint64_t seed = 0; seed < 50; ++seed) {
    Random random(seed);
    const Wiring wiring = Wiring::draw(
        3, 2, {.inter = 20, .neurons = 10, .sensory_fanout = 2, .inter_fanout = 1, .motor_fanin = 2}, random);
    std::set<std::uint32_t> fed(wiring.internal.targets.begin(), wiring.internal.targets.end());
    fed.insert(wiring.sensory.targets.begin(), wiring.sensory.targets.end());
    EXPECT_EQ(fed.size(), 32U);
    EXPECT_EQ(std::set(wiring.internal.sources.begin(), wiring.internal.sources.end()).size(), 30U);
    EXPECT_THAT(wiring.sensory.targets, testing::Each(testing::Ge(12U)));
  }
}

TEST(Environments, PendulumMatchesGymnasium) {
  const json file = vectors("pendulum");
  for (const json& run : file["runs"]) {
    Pendulum pendulum(run["initial_state"][0], run["initial_state"][1]);
    for (std::size_t t = 0; t < run["actions"].size(); ++t) {
      EXPECT_NEAR(pendulum.step(flat_numbers(run["actions"][t])).reward, run["rewards"][t], 1e-9);
      const Numbers state = flat_numbers(run["states"][t]);
      expect_near(pendulum.state(), {std::atan2(std::sin(state[0]), std::cos(state[0])), state[1]}, "state");
      expect_near(pendulum.observation(), flat_numbers(run["observations"][t]), "observation");
    }
  }
}

}  // namespace
}  // namespace lpcheck::test
