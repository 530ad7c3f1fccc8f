#pragma once

#include <atomic>
#include <functional>
#include <memory>
#include <optional>

#include "frontends/binding/environment.hpp"
#include "frontends/binding/record_sink.hpp"
#include "lib/robot/driving.hpp"
#include "lib/scenario/testing.hpp"
#include "lib/support/status.hpp"

namespace lpcheck {

/// `verify` for a plant with a model: a search for a run that fails, and then a measure of how often one does.
struct SimulationRequest {
  /// Of uniformly drawn ones. By default, enough for the rates that are asked for.
  std::optional<std::size_t> runs;
  std::uint64_t seed = 0;
  bool wants_envelopes = false;
  std::optional<double> timeout;
  /// Both may be unset.
  std::function<void(const std::string& line, std::uint64_t done, std::uint64_t total)> progress;
  std::function<std::shared_ptr<const std::atomic<bool>>()> catch_interrupt;
};

struct SimulationResult : TestResults {
  std::string specification;
  Task task;
  /// Nothing for a plant that runs without a policy.
  std::optional<Binding> binding;
  bool wants_envelopes = false;
  /// For each requirement, its failing run if it has one.
  std::vector<std::optional<ReplayedRun>> replays;

  [[nodiscard]] const RobotPlant& plant() const { return *task.robot; }
  [[nodiscard]] Status status_of(std::size_t requirement) const;
  /// An envelope that was asked for and is not there leaves it undecided.
  [[nodiscard]] Status status() const;
  [[nodiscard]] bool has_envelope(std::size_t requirement) const {
    return requirements[requirement].envelope && requirements[requirement].envelope->is_validated;
  }
  /// The bounds of its envelope that are not the plant's own.
  [[nodiscard]] Formula envelope_rule(std::size_t requirement) const;
};

/// The robot in which the specification is to be tested, if it is: its own plant or, for requirements about whole runs,
/// the environment's.
std::optional<ProgramFile> robot_for(const ProgramFile& specification, const EnvironmentRequest& environment);

/// The policy may be null if the plant takes no action.
SimulationResult verify_by_simulation(const ProgramFile& robot, const ProgramFile& specification,
                                      const PolicyFile* policy, const SimulationRequest& request);

/// A program over the varied parameters, in which each requirement with an envelope has the rules `safe` and `outside`.
Program envelope_program(const SimulationResult& result);
/// An episode for each failing run, named after its requirement.
void record_failing_runs(const SimulationResult& result, RecordSink& sink);

}  // namespace lpcheck
