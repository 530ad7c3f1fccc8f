#include "lib/interpret/dataset.hpp"

#include <algorithm>
#include <cmath>
#include <limits>
#include <map>
#include <memory_resource>
#include <mutex>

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

/// Holds the batches' columns until their number is known. Growing one vector instead would copy it again and again, on
/// a single thread. Its room is backed by huge pages, since faulting in small ones takes longer than reading the trace.
class Staging : std::pmr::memory_resource {
 public:
  /// Puts the columns one after another. Threads may call it at once.
  template <typename T>
  std::span<const T> keep(std::span<const std::vector<double>> columns, std::size_t rows) {
    std::unique_lock lock(mutex_);
    T* const first = std::pmr::polymorphic_allocator<T>(&room_).allocate(columns.size() * rows);
    lock.unlock();
    T* end = first;
    for (const std::vector<double>& column : columns) end = std::uninitialized_copy(column.begin(), column.end(), end);
    return {first, end};
  }

 private:
  void* do_allocate(std::size_t bytes, std::size_t alignment) override {
    void* memory = std::pmr::new_delete_resource()->allocate(bytes, alignment);
    prefer_huge_pages(memory, bytes);
    return memory;
  }
  void do_deallocate(void* memory, std::size_t bytes, std::size_t alignment) override {
    std::pmr::new_delete_resource()->deallocate(memory, bytes, alignment);
  }
  [[nodiscard]] bool do_is_equal(const memory_resource& other) const noexcept override { return this == &other; }

  std::mutex mutex_;
  std::pmr::monotonic_buffer_resource room_{this};
};

template <typename T>
Columns<T> concatenate(const std::vector<std::span<const T>>& batches, std::size_t count, std::size_t rows) {
  Columns<T> columns(count);
  parallel_for(count, [&](std::size_t c) {
    columns[c] = room_for<T>(rows);
    for (const std::span<const T> batch : batches) {
      const std::span<const T> part = batch.subspan(c * batch.size() / count, batch.size() / count);
      columns[c].insert(columns[c].end(), part.begin(), part.end());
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
  const std::size_t state_count = data.state_names.size();
  Staging staging;
  std::vector<std::span<const float>> states;
  std::vector<std::span<const double>> responses;
  // A column is held twice while it is joined. Then each state has its order and bins, and each fit its own copies.
  const std::size_t memory = memory_limit();
  const std::size_t most_steps = memory / (16 * state_count + 20 * data.neuron_names.size() + 60);
  const ScanSummary summary = trace.scan(request, [&](Batch& batch) {
    require_float32(batch, request.columns);
    const std::span<const std::vector<double>> columns = batch.columns;
    return [&, own_states = staging.keep<float>(columns.first(state_count), batch.rows),
            own_responses = staging.keep<double>(columns.subspan(state_count), batch.rows)] {
      if (batch.first_step + batch.rows > std::numeric_limits<std::int32_t>::max()) {
        refuse("{}: trees are fitted on at most 2^31 - 1 steps; filter the trace to fewer", trace.name());
      }
      if (batch.first_step + batch.rows > most_steps) {
        refuse(
            "{}: fitting on more than {} steps would not fit in the {} MiB of memory here; lpcheck extract takes a "
            "seeded sample with --episodes N",
            trace.name(), with_commas(most_steps), with_commas(memory >> 20U));
      }
      states.push_back(own_states);
      responses.push_back(own_responses);
      for (const EpisodeRun& run : batch.runs) {
        data.runs.push_back({batch.first_step + run.begin, batch.first_step + run.end, run.episode});
      }
    };
  });
  data.states = concatenate(states, state_count, summary.steps);
  data.responses = concatenate(responses, data.neuron_names.size(), summary.steps);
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
