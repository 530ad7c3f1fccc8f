#include "lib/model/runner.hpp"

#include <algorithm>
#include <cmath>
#include <memory>
#include <set>
#include <unordered_map>

#include "lib/support/error.hpp"
#include "lib/support/simd.hpp"

namespace lpcheck {
namespace {

/// A batch is as wide as the tiles of a product. It is the same for every row, so that no result depends on which
/// others it shares one with.
std::size_t rows_at_once(const Graph& graph) {
  constexpr std::size_t kMostValuesForBatches = std::size_t{1} << 20U;
  constexpr std::size_t kTileWidth = 32;
  return graph.value_count() > kMostValuesForBatches ? 1 : kTileWidth;
}

std::vector<NodeId> distinct_nodes(std::span<const Slot> slots) {
  std::set<NodeId> nodes;
  for (const Slot slot : slots) nodes.insert(slot.node);
  return {nodes.begin(), nodes.end()};
}

template <typename Scalar>
void run_rows(Tape<Scalar>& tape, const ColumnViews& states, std::span<const Slot> slots, std::size_t first,
              std::size_t count, Columns& outputs) {
  const std::size_t batch = tape.batch();
  const std::span<Scalar> inputs = tape.values(Graph::kInputNode);
  with_widest_vectors(
      [columns = states.data(), into = inputs.data(), width = inputs.size() / batch, first, count, batch] {
        for (std::size_t s = 0; s < width; ++s) std::copy_n(columns[s].data() + first, count, into + s * batch);
      });
  tape.forward();
  for (std::size_t c = 0; c < slots.size(); ++c)
    std::copy_n(&tape.values(slots[c].node)[slots[c].index * batch], count, &outputs[c][first]);
}

bool is_whole(double step) { return step == std::floor(step); }

}  // namespace

std::vector<EpisodeRun> episode_runs(const Batch& batch) {
  return batch.runs.empty() ? std::vector{EpisodeRun{0, batch.rows}} : batch.runs;
}

std::vector<std::size_t> place_columns(std::span<const std::string> names, std::vector<std::string>& columns) {
  std::unordered_map<std::string, std::size_t> places(columns.size() + names.size());
  for (std::size_t c = 0; c < columns.size(); ++c) places.emplace(columns[c], c);
  std::vector<std::size_t> positions;
  for (const std::string& name : names) {
    const auto [place, is_new] = places.try_emplace(name, columns.size());
    if (is_new) columns.push_back(name);
    positions.push_back(place->second);
  }
  return positions;
}

void EpisodeFollower::enter(std::size_t episode, std::optional<double> step, std::span<double> memory,
                            const std::function<std::string()>& where) {
  const auto refuse_gap = [&](std::string_view cause) {
    refuse("{}: {}, but the policy is recurrent, and must see every step in order", where(), cause);
  };
  if (current_ != episode) {
    const bool is_new = !episodes_.contains(episode);
    if (is_new && step && !may_start_at(*step)) refuse_gap(fmt::format("the episode starts at step {}", *step));
    if (current_) leave(*current_, memory);
    current_ = episode;
    const std::vector<double> remembered = std::exchange(episodes_[episode].memory, {});
    if (!is_new && remembered.empty())
      refuse("{}: too many episodes are interleaved for a recurrent policy; sort the rows by episode", where());
    std::ranges::fill(memory, 0);
    std::ranges::copy(remembered, memory.begin());
    if (!is_new) std::erase(kept_, episode);
  }
  if (!step) return;
  // Steps that are not whole numbers are times, of which only the order can be judged.
  const std::optional<double> last = std::exchange(episodes_[episode].last_step, step);
  if (last >= step || (last && is_whole(*last) && is_whole(*step) && *step != *last + 1))
    refuse_gap("the step does not follow the last");
}

/// Steps count from 0 or 1 in every episode, or else run on from an earlier one.
bool EpisodeFollower::may_start_at(double step) const {
  const auto goes_on = [&](const auto& entry) { return entry.second.last_step == step - 1; };
  return step <= 1 || !is_whole(step) || std::any_of(episodes_.rbegin(), episodes_.rend(), goes_on);
}

void EpisodeFollower::leave(std::size_t episode, std::span<const double> memory) {
  // A log does not say when an episode is over.
  constexpr std::size_t kMostBytesKept = std::size_t{256} << 20U;
  episodes_[episode].memory.assign(memory.begin(), memory.end());
  kept_.push_back(episode);
  if (kept_.size() * memory.size_bytes() <= kMostBytesKept) return;
  episodes_[kept_.front()].memory = std::vector<double>();
  kept_.pop_front();
}

Runner::Runner(const Graph& graph, std::vector<Slot> outputs, Numbers numbers)
    : graph_(graph), outputs_(std::move(outputs)), nodes_(distinct_nodes(outputs_)), numbers_(numbers) {}

Runner::Batched::Batched(const Runner& runner) : tape(runner.tape_for(rows_at_once(runner.graph_))) {}

Columns Runner::at(const ColumnViews& states, std::size_t rows) const {
  Columns outputs(outputs_.size(), std::vector<double>(rows));
  if (outputs_.empty()) return outputs;
  const auto borrowed = tapes_.borrow(*this);
  std::visit(
      [&](auto& tape) {
        for (std::size_t first = 0; first < rows; first += tape.batch())
          run_rows(tape, states, outputs_, first, std::min(tape.batch(), rows - first), outputs);
      },
      borrowed->tape);
  return outputs;
}

Columns Runner::at(const Columns& states, std::size_t rows) const {
  return at(ColumnViews(states.begin(), states.end()), rows);
}

Columns Runner::Episodes::follow(const ColumnViews& states, std::span<const EpisodeRun> runs,
                                 std::span<const double> steps, const std::function<std::string(std::size_t)>& where) {
  const std::vector<Slot>& slots = runner_.outputs_;
  Columns outputs(slots.size(), std::vector<double>(runs.empty() ? 0 : runs.back().end));
  for (const EpisodeRun& run : runs) {
    for (std::size_t row = run.begin; row < run.end; ++row) {
      follower_.enter(run.episode, steps.empty() ? std::nullopt : std::optional(steps[row]), memory_,
                      [&] { return where(row); });
      std::visit(
          [&](auto& tape) {
            std::ranges::copy(memory_, tape.values(Graph::kMemoryNode).begin());
            run_rows(tape, states, slots, row, 1, outputs);
            std::ranges::copy(tape.values(runner_.graph_.next_memory()), memory_.begin());
          },
          tape_);
    }
  }
  return outputs;
}

TraceRun::TraceRun(const Runner& runner, const Trace& trace, std::span<const std::string> states,
                   std::vector<std::string>& columns)
    : runner_(runner), states_(place_columns(states, columns)) {
  if (!runner.is_recurrent()) return;
  episodes_.emplace(runner);
  if (trace.has(kStepColumn)) step_ = place_columns({&kStepColumn, 1}, columns).front();
}

std::function<void()> TraceRun::visit(const Batch& batch, Consumer take) {
  ColumnViews states;
  for (const std::size_t column : states_) states.emplace_back(batch.columns[column]);
  if (!episodes_) {
    const auto outputs = std::make_shared<const Columns>(runner_.at(states, batch.rows));
    return [outputs, commit = take(*outputs)] { commit(); };
  }
  return [this, &batch, states = std::move(states), take = std::move(take)] {
    const Columns outputs =
        episodes_->follow(states, episode_runs(batch), step_ ? batch.columns[*step_] : std::span<const double>(),
                          [&](std::size_t row) { return batch.where(row); });
    take(outputs)();
  };
}

}  // namespace lpcheck
