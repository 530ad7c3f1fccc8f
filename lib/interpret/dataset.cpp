#include "lib/interpret/dataset.hpp"

#include <algorithm>
#include <cmath>
#include <limits>
#include <map>

#include "lib/support/error.hpp"
#include "lib/support/limits.hpp"
#include "lib/support/memory.hpp"
#include "lib/support/parallel.hpp"
#include "lib/support/text.hpp"
#include "lib/trace/bits.hpp"

namespace lpcheck {
namespace {

template <typename T>
using Columns = std::vector<std::vector<T>>;

/// Joins the batches' columns. Growing one vector instead would copy it again and again, on a single thread.
template <typename T>
Columns<T> concatenate(std::vector<Columns<T>>& batches, std::size_t rows) {
  Columns<T> columns(batches.front().size());
  parallel_for(columns.size(), [&](std::size_t c) {
    columns[c] = room_for<T>(rows);
    for (Columns<T>& batch : batches) {
      columns[c].insert(columns[c].end(), batch[c].begin(), batch[c].end());
      batch[c] = std::vector<T>();
    }
  });
  return columns;
}

template <typename T>
Columns<T> gather(const Columns<T>& columns, const std::vector<EpisodeRun>& runs) {
  Columns<T> drawn(columns.size());
  for (std::size_t c = 0; c < columns.size(); ++c) {
    for (const EpisodeRun& run : runs) {
      drawn[c].insert(drawn[c].end(), columns[c].data() + run.begin, columns[c].data() + run.end);
    }
  }
  return drawn;
}

void require_float32(const Batch& batch, const std::vector<std::string>& names) {
  constexpr double kLargest = std::numeric_limits<float>::max();
  for (std::size_t c = 0; c < names.size(); ++c) {
    const std::size_t row = (~Bits::within(batch.columns[c], -kLargest, kLargest)).first();
    if (row == batch.rows) continue;
    refuse("{}: column {} holds {}, beyond the float32 range in which trees are fitted", batch.where(row),
           quote(names[c]), batch.columns[c][row]);
  }
}

}  // namespace

Dataset Dataset::load(const Trace& trace, std::vector<std::string> state_names, std::vector<std::string> neuron_names) {
  if (neuron_names.size() > limits::kNeurons) refuse("more than {} columns are named as neurons", limits::kNeurons);
  ScanRequest request{state_names};
  request.columns.insert(request.columns.end(), neuron_names.begin(), neuron_names.end());
  Dataset data{std::move(state_names), std::move(neuron_names)};
  std::vector<Columns<float>> states;
  std::vector<Columns<double>> responses;
  // With each state's order and bins, and what the fitting of one neuron needs.
  const std::size_t bytes_per_step = 11 * data.state_names.size() + 8 * data.neuron_names.size() + 40;
  const std::size_t memory = memory_limit();
  const ScanSummary summary = trace.scan(request, [&](Batch& batch) {
    require_float32(batch, request.columns);
    Columns<float> narrowed;
    Columns<double> tight;
    for (const std::vector<double>& column : batch.columns) {
      if (narrowed.size() < data.state_names.size()) {
        narrowed.emplace_back(column.begin(), column.end());
      } else {
        tight.emplace_back(column);
      }
    }
    return [&, narrowed = std::move(narrowed), tight = std::move(tight)]() mutable {
      if (batch.first_step + batch.rows > std::numeric_limits<std::int32_t>::max()) {
        refuse("{}: trees are fitted on at most 2^31 - 1 steps; filter the trace to fewer", trace.name());
      }
      // The batches and the joined columns are both held for a moment.
      if (const std::size_t most = memory / bytes_per_step * 2 / 3; batch.first_step + batch.rows > most) {
        refuse(
            "{}: fitting on more than {} steps would not fit in the {} MiB of memory here; lpcheck extract takes a "
            "seeded sample with --episodes N",
            trace.name(), with_commas(most), with_commas(memory >> 20U));
      }
      states.push_back(std::move(narrowed));
      responses.push_back(std::move(tight));
      for (const EpisodeRun& run : batch.runs) {
        data.runs.push_back({batch.first_step + run.begin, batch.first_step + run.end, run.episode});
      }
    };
  });
  data.states = concatenate(states, summary.steps);
  data.responses = concatenate(responses, summary.steps);
  data.dropped_rows = summary.dropped_rows;
  data.notes = summary.notes;
  return data;
}

Dataset Dataset::resampled(Random& random) const {
  constexpr std::size_t kBlocks = 50;
  std::map<std::size_t, std::vector<EpisodeRun>> by_episode;
  for (const EpisodeRun& run : runs) by_episode[run.episode].push_back(run);
  std::vector<std::vector<EpisodeRun>> units;
  if (by_episode.size() >= 2) {
    for (auto& [episode, parts] : by_episode) units.push_back(std::move(parts));
  } else {
    const std::size_t length = (rows() + kBlocks - 1) / kBlocks;
    for (std::size_t begin = 0; begin < rows(); begin += length) {
      units.push_back({{begin, std::min(begin + length, rows())}});
    }
  }
  std::vector<EpisodeRun> drawn;
  for (std::size_t i = 0; i < units.size(); ++i) {
    std::ranges::copy(units[random.below(units.size())], std::back_inserter(drawn));
  }
  return {state_names, neuron_names, gather(states, drawn), gather(responses, drawn)};
}

}  // namespace lpcheck
