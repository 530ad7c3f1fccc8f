#include "frontends/api/reproduction.hpp"

#include "grammar/names.hpp"
#include "lib/bounds/bounder.hpp"
#include "lib/support/error.hpp"
#include "lib/support/text.hpp"

namespace lpcheck {
namespace {

/// Far above float32's error and a log's rounding to five digits, and far below what other weights give.
constexpr double kReproductionTolerance = 1e-3;
/// For a neuron that is all but dead, whose responses are float32's noise.
constexpr double kResponseNoise = 1e-6;

struct WorstStep {
  double difference = 0;
  double recorded = 0;
  double computed = 0;
  std::string place;
  double largest_recorded = 0;

  void merge(const WorstStep& later) {
    const double largest = std::max(largest_recorded, later.largest_recorded);
    if (later.difference > difference) *this = later;
    largest_recorded = largest;
  }
};

std::vector<WorstStep> worst_steps(const Circuit& circuit, const std::vector<ValueId>& responses, const Batch& batch) {
  std::vector<WorstStep> worst(responses.size());
  Bounder bounder(circuit, responses);
  Cell state(circuit.inputs());
  for (std::size_t row = 0; row < batch.rows && !responses.empty(); ++row) {
    for (std::size_t s = 0; s < state.size(); ++s) state[s] = Enclosure::at(batch.columns[s][row]);
    bounder.bound_roughly(state);
    for (std::size_t n = 0; n < responses.size(); ++n) {
      const double recorded = batch.columns[state.size() + n][row];
      const double computed = bounder.range(responses[n]).middle();
      const double difference = std::isnan(computed) ? kLargestValue : std::abs(recorded - computed);
      worst[n].merge({difference, recorded, computed, difference > worst[n].difference ? batch.where(row) : "",
                      std::abs(recorded)});
    }
  }
  return worst;
}

}  // namespace

Box compare_with_trace(const Network& network, const std::vector<std::string>& neurons, const Trace& trace,
                       Scope& scope) {
  std::vector<std::string> columns = scope.states;
  std::vector<ValueId> responses;
  std::vector<std::string> absent;
  for (const std::string& name : neurons) {
    (trace.has(name) ? columns : absent).push_back(name);
    if (trace.has(name)) responses.push_back(network.names.at(name));
  }
  std::vector<WorstStep> worst(responses.size());
  Cell extent(scope.states.size(), {Enclosure::whole().high, Enclosure::whole().low});
  const ScanSummary scan = trace.scan({columns}, [&](const Batch& batch) {
    return [&, found = worst_steps(network.circuit, responses, batch)] {
      for (std::size_t n = 0; n < worst.size(); ++n) worst[n].merge(found[n]);
      for (std::size_t s = 0; s < extent.size(); ++s) {
        for (std::size_t row = 0; row < batch.rows; ++row)
          extent[s] = extent[s].hull(Enclosure::at(batch.columns[s][row]));
      }
    };
  });
  for (std::size_t n = 0; n < worst.size(); ++n) {
    if (worst[n].difference <= kReproductionTolerance * worst[n].largest_recorded + kResponseNoise) continue;
    refuse(
        "{}: the network does not reproduce the trace: {} is {:.6g} there, but {} gives {:.6g}, so nothing was proved. "
        "Check the weights, the layer ({}), the inputs ({}), and that any normaliser is part of the export",
        worst[n].place, print_name(columns[extent.size() + n]), worst[n].recorded, scope.policy_name, worst[n].computed,
        quote(scope.layer), printable(scope.inputs));
  }
  if (!responses.empty()) scope.reproduced_steps = scan.steps;
  if (!absent.empty())
    scope.notes.push_back(
        fmt::format("{} lacks {}, so the network was not compared with it there.", trace.name(), abridge(absent)));
  Box box;
  for (std::size_t s = 0; s < extent.size(); ++s)
    box.intersect(scope.states[s],
                  {Bound{Rational::of_decimal(extent[s].low)}, Bound{Rational::of_decimal(extent[s].high)}});
  return box;
}

}  // namespace lpcheck
