#pragma once

#include <string>
#include <vector>

#include "lib/support/random.hpp"
#include "lib/trace/trace.hpp"

namespace lpcheck {

/// The columns that trees are fitted on, held in memory. States are float32, as in scikit-learn.
struct Dataset {
  std::vector<std::string> state_names;
  std::vector<std::string> neuron_names;
  std::vector<std::vector<float>> states;
  std::vector<std::vector<double>> responses;
  std::vector<EpisodeRun> runs;  ///< empty without an episode column
  std::uint64_t dropped_rows = 0;
  std::vector<std::string> notes;  ///< on how the trace was read

  static Dataset load(const Trace& trace, std::vector<std::string> state_names, std::vector<std::string> neuron_names);

  [[nodiscard]] std::size_t rows() const { return responses.front().size(); }
  /// A bootstrap resample of whole episodes, or of blocks of steps if there are fewer than two episodes.
  [[nodiscard]] Dataset resampled(Random& random) const;
};

}  // namespace lpcheck
