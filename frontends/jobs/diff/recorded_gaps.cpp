#include "frontends/jobs/diff/recorded_gaps.hpp"

#include <algorithm>
#include <map>

#include "lib/support/error.hpp"

namespace lpcheck {
namespace {

using GapRows = std::vector<std::vector<double>>;

/// Runs a pair with memory one step at a time.
class EpisodeFollower {
 public:
  explicit EpisodeFollower(const NetworkPair& pair)
      : pair_(pair), tape_(pair.graph, std::array{pair.old_action, pair.new_action}, 1) {}

  /// If the trace numbers its steps, they are the batch's last column.
  GapRows gaps(const Batch& batch, const StateRows& states) {
    GapRows found;
    for (const EpisodeRun& run : batch.runs.empty() ? std::vector<EpisodeRun>{{0, batch.rows, 0}} : batch.runs) {
      Course& course = courses_[run.episode];
      course.memory.resize(pair_.graph.memory());
      for (std::size_t row = run.begin; row < run.end; ++row) {
        if (batch.columns.size() > pair_.graph.inputs()) {
          if (course.last_step >= batch.columns.back()[row])
            refuse("{}: the step goes backwards within an episode, which a recurrent policy cannot follow",
                   batch.where(row));
          course.last_step = batch.columns.back()[row];
        }
        found.push_back(step(states[row], course.memory));
      }
    }
    return found;
  }

 private:
  struct Course {
    std::vector<double> memory;
    std::optional<double> last_step;
  };

  std::vector<double> step(const std::vector<double>& state, std::vector<double>& memory) {
    std::ranges::copy(state, tape_.values(Graph::kInputNode).begin());
    std::ranges::copy(memory, tape_.values(Graph::kMemoryNode).begin());
    tape_.forward();
    std::vector<double> gaps;
    for (std::size_t a = 0; a < pair_.actions(); ++a)
      gaps.push_back(pair_.gap(tape_.values(pair_.old_action)[a], tape_.values(pair_.new_action)[a]));
    std::ranges::copy(tape_.values(pair_.graph.next_memory()), memory.begin());
    return gaps;
  }

  const NetworkPair& pair_;
  Tape<double> tape_;
  std::map<std::size_t, Course> courses_;
};

class GapTally {
 public:
  explicit GapTally(std::size_t actions) { found_.actions.resize(actions); }

  void add(const Batch& batch, std::size_t row, const std::vector<double>& state, const std::vector<double>& gaps) {
    const auto widest = std::ranges::max_element(gaps);
    if (*widest > found_.overall.largest) {
      found_.place = batch.where(row);
      found_.state = state;
      found_.action = static_cast<std::size_t>(widest - gaps.begin());
    }
    count(found_.overall, *widest);
    for (std::size_t a = 0; a < gaps.size(); ++a) count(found_.actions[a], gaps[a]);
    if ((batch.first_step + row) % stride_ != 0) return;
    found_.sampled_states.push_back(state);
    sampled_.push_back(gaps);
    if (sampled_.size() == kMostSampled) {
      keep_every_other(found_.sampled_states);
      keep_every_other(sampled_);
      stride_ *= 2;
    }
  }

  RecordedGaps finish(const std::string& trace, ScanSummary scan) && {
    const auto summarise = [&](GapSummary& summary, std::vector<double> gaps) {
      std::ranges::sort(gaps);
      summary.mean /= static_cast<double>(scan.steps);
      summary.median = gaps[gaps.size() / 2];
      summary.percentile_99 = gaps[gaps.size() * 99 / 100];
    };
    for (const std::vector<double>& gaps : sampled_) found_.sampled_gaps.push_back(std::ranges::max(gaps));
    summarise(found_.overall, found_.sampled_gaps);
    for (std::size_t a = 0; a < found_.actions.size(); ++a) {
      std::vector<double> own;
      for (const std::vector<double>& gaps : sampled_) own.push_back(gaps[a]);
      summarise(found_.actions[a], std::move(own));
    }
    found_.trace = trace;
    found_.scan = std::move(scan);
    return std::move(found_);
  }

 private:
  static constexpr std::size_t kMostSampled = 1U << 16U;

  static void count(GapSummary& summary, double gap) {
    summary.largest = std::max(summary.largest, gap);
    summary.mean += gap;
  }
  static void keep_every_other(GapRows& rows) {
    for (std::size_t i = 1; 2 * i < rows.size(); ++i) rows[i] = std::move(rows[2 * i]);
    rows.resize(rows.size() / 2);
  }

  RecordedGaps found_;
  GapRows sampled_;
  std::uint64_t stride_ = 1;
};

}  // namespace

RecordedGaps measure_gaps(const PolicyPair& pair, const Trace& trace) {
  std::vector<std::string> columns = pair.states;
  std::optional<EpisodeFollower> follower;
  if (pair.networks.graph.is_recurrent()) {
    follower.emplace(pair.networks);
    if (trace.has(kStepColumn)) columns.push_back(kStepColumn);
  }
  GapTally tally(pair.networks.actions());
  ScanSummary scan = trace.scan({.columns = columns}, [&](const Batch& batch) {
    StateRows states(batch.rows);
    for (std::size_t row = 0; row < batch.rows; ++row) {
      for (std::size_t s = 0; s < pair.states.size(); ++s) states[row].push_back(batch.columns[s][row]);
    }
    GapRows gaps = follower ? GapRows() : GapEvaluator(pair.networks).gaps(states);
    return [&, states = std::move(states), gaps = std::move(gaps)]() mutable {
      if (follower) gaps = follower->gaps(batch, states);
      for (std::size_t row = 0; row < batch.rows; ++row) tally.add(batch, row, states[row], gaps[row]);
    };
  });
  return std::move(tally).finish(trace.name(), std::move(scan));
}

}  // namespace lpcheck
