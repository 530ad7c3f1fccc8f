#include "solver/monitor/suspects.hpp"

#include <algorithm>
#include <cmath>

#include "lib/interpret/state_statistics.hpp"
#include "lib/monitor/replay.hpp"
#include "lib/support/error.hpp"
#include "lib/support/text.hpp"

namespace lpcheck {
namespace {

constexpr std::size_t kSampledSteps = 48;

/// The calibration's, or else about the standard deviation of the values.
double spread_of_state(std::optional<double> stored, const std::vector<double>& values) {
  const auto [low, high] = std::ranges::minmax(values);
  const double spread = stored.value_or((high - low) / 4);
  return spread > 0 ? spread : 1;
}

}  // namespace

SuspectSearch::SuspectSearch(const ProgramFile& file, const BoundInputs* policy)
    : file_(file),
      unusual_(kSampledSteps),
      usual_(kSampledSteps),
      response_ranges_(file.program.neurons.size(), {HUGE_VAL, -HUGE_VAL}) {
  if (policy == nullptr || policy->is_recurrent()) return;
  inputs_ = policy->states;
  network_ = policy->graph_over(inputs_);
  std::vector<Slot> responses;
  for (const std::optional<std::size_t> position : policy->neuron_positions) {
    const std::string& name = file.program.neurons[responses.size()].name;
    if (!position) refuse("{}: {} is an action, and --policy replays only the neurons of a layer", file.name, name);
    responses.push_back(network_.responses[*position]);
  }
  runner_.emplace(network_.graph, responses);
}

void SuspectSearch::add_responses(const Batch& batch) {
  for (std::size_t n = 0; n < response_ranges_.size(); ++n) {
    DoubleRange range = response_ranges_[n];
    for (const double response : std::span(batch.columns[n]).first(batch.rows))
      range = {std::min(range.low, response), std::max(range.high, response)};
    response_ranges_[n] = range;
  }
}

void SuspectSearch::add_step(const Batch& batch, std::size_t row, bool is_unusual) {
  std::vector<double>* values = input_columns_.empty() ? nullptr : (is_unusual ? unusual_ : usual_).offer();
  if (values == nullptr) return;
  for (std::size_t n = 0; n < response_ranges_.size(); ++n) values->push_back(batch.columns[n][row]);
  for (const std::size_t column : input_columns_) values->push_back(batch.columns[column][row]);
}

void SuspectSearch::conclude(MonitorResult& result) const {
  if (!input_columns_.empty()) {
    blame_by_replay(result);
    result.has_fault_in_replay = !result.suspects.empty();
  } else if (result.change_count > 0) {
    blame_still_neurons(result);
  }
}

void SuspectSearch::blame_by_replay(MonitorResult& result) const {
  // The unusual steps hold a fault that began late, and the others one that is too small to alarm.
  std::vector<std::vector<double>> rows = unusual_.rows();
  rows.insert(rows.end(), usual_.rows().begin(), usual_.rows().end());
  const Program& program = file_.program;
  const StateStatistics statistics(program);
  Replay replay;
  for (std::size_t n = 0; n < program.neurons.size(); ++n) replay.responses.push_back(column_of_rows(rows, n));
  for (std::size_t s = 0; s < inputs_.size(); ++s) {
    replay.states.push_back(column_of_rows(rows, program.neurons.size() + s));
    replay.spreads.push_back(spread_of_state(statistics.spread(inputs_[s]), replay.states.back()));
  }
  replay.network = [this](const Replay::Columns& states) { return runner_->at(states, states.front().size()); };

  const ReplayFindings found = explain_by_replay(std::move(replay));
  for (const SensorFault& fault : found.sensors)
    result.suspects.push_back({Suspect::Kind::kSensor, inputs_[fault.state], fault.offset, fault.explained});
  for (const std::size_t n : found.dead_neurons)
    result.suspects.push_back({Suspect::Kind::kNeuron, program.neurons[n].name});
  if (!result.suspects.empty()) return;
  if (found.differing_steps > 0) {
    result.unexplained_replay = fmt::format(
        "the network does not give the recorded responses at {} of {} replayed, and no one sensor or dead neuron "
        "explains it",
        found.differing_steps, counted(rows.size(), "step"));
  } else if (result.change_count > 0) {
    result.notes.push_back(fmt::format(
        "The network gives the recorded responses at all {} replayed, so the change is in the recorded states.",
        counted(rows.size(), "step")));
  }
}

void SuspectSearch::blame_still_neurons(MonitorResult& result) const {
  constexpr std::uint64_t kFewestSteps = 30;
  // A neuron with fewer bands is mostly at one value, as a ReLU that is seldom on, and may well stay there.
  constexpr std::size_t kFewestBands = 3;
  constexpr double kStillShareOfDeviation = 0.01;
  std::vector<Suspect> still;
  for (std::size_t n = 0; n < response_ranges_.size(); ++n) {
    const Neuron& neuron = file_.program.neurons[n];
    const double deviation = meta_number(neuron.meta, "deviation").value_or(0).to_double();
    const double range = response_ranges_[n].high - response_ranges_[n].low;
    if (neuron.whens.size() >= kFewestBands && range < kStillShareOfDeviation * deviation)
      still.push_back({Suspect::Kind::kNeuron, neuron.name});
  }
  // If most are still, it is the robot that is.
  if (result.scan.steps >= kFewestSteps && 2 * still.size() <= response_ranges_.size()) result.suspects = still;
}

}  // namespace lpcheck
