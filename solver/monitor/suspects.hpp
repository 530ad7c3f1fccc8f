#pragma once

#include <optional>
#include <string>
#include <vector>

#include "lib/model/runner.hpp"
#include "lib/support/random.hpp"
#include "solver/monitor/monitor.hpp"

namespace lpcheck {

/// Gathers evidence on the cause of a change as the steps go by, in constant memory. Its arguments must outlive it.
class SuspectSearch {
 public:
  /// Steps are replayed through `policy`, unless that is null or recurrent.
  SuspectSearch(const ProgramFile& file, const BoundInputs* policy);

  /// The states that feed the network; none if there is none to replay.
  [[nodiscard]] const std::vector<std::string>& inputs() const { return inputs_; }
  /// Says where those are among a batch's columns. The first columns are the neurons'.
  void find_inputs_at(std::vector<std::size_t> columns) { input_columns_ = std::move(columns); }

  void add_responses(const Batch& batch);
  /// `leading_state` is the one that did most to raise an alarm.
  void add_step(const Batch& batch, std::size_t row, bool alarms, std::optional<std::size_t> leading_state);
  /// Sets the suspects, once the rules' verdict is in. A fault that replay finds fails the run.
  void conclude(MonitorResult& result) const;

 private:
  /// Steps drawn evenly from all that were offered: the responses, then the inputs.
  struct Sample {
    std::vector<std::vector<double>> rows;
    std::uint64_t offered = 0;
  };

  void offer(Sample& sample, const Batch& batch, std::size_t row);
  void blame_by_replay(MonitorResult& result) const;
  void blame_still_neurons(MonitorResult& result) const;
  void blame_states(MonitorResult& result) const;

  const ProgramFile& file_;
  PolicyGraph network_;
  /// It gives the responses of the program's neurons.
  std::optional<Runner> runner_;
  std::vector<std::string> inputs_;
  std::vector<std::size_t> input_columns_;

  Random random_{0};
  Sample alarming_;
  Sample quiet_;
  std::vector<DoubleRange> response_ranges_;
  std::vector<std::uint64_t> alarms_by_state_;
};

}  // namespace lpcheck
