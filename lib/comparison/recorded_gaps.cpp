#include "lib/comparison/recorded_gaps.hpp"

#include <algorithm>
#include <utility>

#include "lib/difference/gap_regions.hpp"
#include "lib/model/runner.hpp"
#include "lib/support/parallel.hpp"
#include "lib/support/spacing.hpp"
#include "lib/support/statistics.hpp"

namespace lpcheck {
namespace {

class GapTally {
 public:
  GapTally(std::size_t states, std::size_t actions) : states_(states) { found_.actions.resize(actions); }

  void add(const Batch& batch, std::size_t row, const std::vector<double>& gaps) {
    const auto state = [&] {
      std::vector<double> values(states_);
      for (std::size_t s = 0; s < states_; ++s) values[s] = batch.columns[s][row];
      return values;
    };
    const auto widest = std::ranges::max_element(gaps);
    if (*widest > found_.overall.largest) {
      found_.place = batch.where(row);
      found_.state = state();
      found_.action = static_cast<std::size_t>(widest - gaps.begin());
    }
    count(found_.overall, *widest);
    for (std::size_t a = 0; a < gaps.size(); ++a) count(found_.actions[a], gaps[a]);
    sampled_.sample([&] { return gaps; });
    if (states_ <= kMostStatesOfRegions) placed_.sample([&] { return std::pair(state(), *widest); });
  }

  RecordedGaps finish(const std::string& trace, ScanSummary scan) && {
    const std::size_t actions = found_.actions.size();
    parallel_for(actions + 1, [&](std::size_t a) {
      std::vector<double> own;
      for (const std::vector<double>& gaps : sampled_.items())
        own.push_back(a < actions ? gaps[a] : std::ranges::max(gaps));
      GapSummary& summary = a < actions ? found_.actions[a] : found_.overall;
      summary.mean /= static_cast<double>(scan.steps);
      summary.median = value_at_rank(own, own.size() / 2);
      summary.percentile_99 = value_at_rank(own, own.size() * 99 / 100);
    });
    for (const auto& [state, gap] : placed_.items()) {
      found_.sampled_states.push_back(state);
      found_.sampled_gaps.push_back(gap);
    }
    found_.trace = trace;
    found_.scan = std::move(scan);
    return std::move(found_);
  }

 private:
  static constexpr std::size_t kMostSampled = 1U << 16U;
  static constexpr std::size_t kMostPlaced = 1U << 14U;

  static void count(GapSummary& summary, double gap) {
    summary.largest = std::max(summary.largest, gap);
    summary.mean += gap;
  }

  std::size_t states_;
  RecordedGaps found_;
  ThinnedStream<std::vector<double>> sampled_{kMostSampled};
  /// States, each with its largest gap.
  ThinnedStream<std::pair<std::vector<double>, double>> placed_{kMostPlaced};
};

}  // namespace

RecordedGaps measure_gaps(const PolicyPair& pair, const Trace& trace) {
  const NetworkPair& networks = pair.networks;
  std::vector<Slot> actions;
  for (const NodeId side : {networks.old_action, networks.new_action}) {
    for (std::uint32_t a = 0; a < networks.actions(); ++a) actions.push_back({side, a});
  }
  const Runner runner(networks.graph, actions);
  std::vector<std::string> columns;
  TraceRun run(runner, trace, pair.states, columns);
  GapTally tally(pair.states.size(), networks.actions());
  std::vector<RunningMoments> old_actions(networks.actions());
  ScanSummary scan = trace.scan({.columns = columns}, [&](const Batch& batch) {
    return run.visit(batch, [&](const Columns& outputs) {
      return [&] {
        std::vector<double> gaps(networks.actions());
        for (std::size_t row = 0; row < batch.rows; ++row) {
          for (std::size_t a = 0; a < gaps.size(); ++a) {
            gaps[a] = networks.gap(outputs[a][row], outputs[gaps.size() + a][row]);
            old_actions[a].add(outputs[a][row]);
          }
          tally.add(batch, row, gaps);
        }
      };
    });
  });
  RecordedGaps found = std::move(tally).finish(trace.name(), std::move(scan));
  for (std::size_t a = 0; a < old_actions.size(); ++a) {
    found.actions[a].centre = old_actions[a].mean;
    found.actions[a].deviation = old_actions[a].deviation();
  }
  return found;
}

}  // namespace lpcheck
