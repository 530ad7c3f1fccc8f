#pragma once

#include <optional>
#include <string>
#include <vector>

#include "lib/model/runner.hpp"
#include "lib/support/row_sample.hpp"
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
  void add_step(const Batch& batch, std::size_t row, bool is_unusual);
  /// Names sensors and neurons, once the changes are known.
  void conclude(MonitorResult& result) const;

 private:
  void blame_by_replay(MonitorResult& result) const;
  void blame_still_neurons(MonitorResult& result) const;

  const ProgramFile& file_;
  PolicyGraph network_;
  /// It gives the responses of the program's neurons.
  std::optional<Runner> runner_;
  std::vector<std::string> inputs_;
  std::vector<std::size_t> input_columns_;

  /// Their rows have the responses, and then the inputs.
  RowSample unusual_;
  RowSample usual_;
  std::vector<DoubleRange> response_ranges_;
};

}  // namespace lpcheck
