#include "frontends/workflows/study.hpp"

#include <algorithm>
#include <mutex>
#include <tuple>

#include "frontends/binding/episodes.hpp"
#include "frontends/io/output_file.hpp"
#include "lib/policy/architectures.hpp"
#include "lib/support/error.hpp"
#include "lib/support/parallel.hpp"
#include "lib/support/text.hpp"

namespace lpcheck {
namespace {

/// With the 38 that a coverage of 0.95 needs, the rules must hold every recorded step, and then hold nearly any state.
constexpr std::size_t kLeastCalibrationEpisodes = 120;

struct StudyRun {
  MetricsResult trees;
  std::array<Rates, kStudiedShapes.size()> calibrated;
  std::vector<double> harder_returns;
  /// Of the trees, or of any calibrated rules.
  bool is_undecided = false;
};

/// Each condition alone, and then all together.
std::vector<std::string> condition_sets(const std::vector<std::string>& conditions) {
  std::vector<std::string> sets = conditions;
  if (conditions.size() > 1) sets.push_back(join(conditions, ","));
  return sets;
}

StudyRun train_and_measure(const Task& task, const StudyRequest& request, const TrainRequest& training,
                           const StudyResult& plan) {
  const PolicyFile file = own_policy(printable(training.output), train(task, training));
  const EpisodePlan testing{request.episodes, 1};
  const FilteredTrace test{Trace(RecordedEpisodes(file, task, testing).trace.tables)};
  const auto measured = [&](const Extraction& fitted) {
    return metrics({file.name, fitted.program}, test, {request.timeout}, 0);
  };
  Dataset data = RecordedEpisodes(file, task, {request.episodes, 0}).dataset();
  StudyRun run{measured(extract_program(data, extraction_options_for(task)))};
  run.is_undecided = run.trees.measurement.undecided();

  if (plan.calibration_episodes > request.episodes)
    data = RecordedEpisodes(file, task, {plan.calibration_episodes, 0}).dataset();
  for (std::size_t s = 0; s < kStudiedShapes.size(); ++s) {
    const CalibrationOptions options{plan.coverage, kStudiedShapes.at(s).first};
    const Measurement found = measured(calibrate_program(data, options, false).extraction).measurement;
    run.calibrated.at(s) = found.rates;
    run.is_undecided = run.is_undecided || found.undecided();
  }
  for (const std::string& conditions : plan.conditions) {
    const Spread returns{episode_returns(file.policy, under_conditions(task, split(conditions, ',')), testing)};
    run.harder_returns.push_back(returns.mean().value_or(0));
  }
  return run;
}

void add_run(StudyResult::Row& row, const StudyRun& run) {
  const auto add = [](Spread& spread, const Estimate& estimate) {
    if (estimate.value) spread.values.push_back(*estimate.value);
  };
  add(row.returns, run.trees.measurement.rates.mean_return);
  row.summary.add(run.trees.file.program, run.trees.measurement);
  for (std::size_t s = 0; s < run.calibrated.size(); ++s) {
    add(row.calibrated.at(s).joint_share, run.calibrated.at(s).joint_share);
    add(row.calibrated.at(s).containment, run.calibrated.at(s).containment);
  }
  row.harder_returns.resize(run.harder_returns.size());
  for (std::size_t c = 0; c < run.harder_returns.size(); ++c)
    row.harder_returns[c].values.push_back(run.harder_returns[c]);
}

}  // namespace

StudyResult study(const Task& task, const StudyRequest& request) {
  std::vector<std::string> architectures = request.architectures;
  if (architectures.empty()) architectures.assign(kArchitectures.begin(), kArchitectures.end());
  if (request.seeds == 0 || request.episodes == 0) refuse("--seeds and --episodes must be at least 1");
  for (const std::string& architecture : architectures) {
    if (std::ranges::count(kArchitectures, architecture) == 0 || std::ranges::count(architectures, architecture) > 1) {
      refuse("--archs: {} is unknown or repeated; there are fc, gru, lstm, odernn, cfc and ncp", quote(architecture));
    }
  }
  // An unknown condition is refused now, before the training.
  std::ignore = under_conditions(task, request.conditions);
  make_directory(request.directory);
  StudyResult result{.task = task.name,
                     .seeds = request.seeds,
                     .first_seed = request.first_seed,
                     .episodes = request.episodes,
                     .coverage = CalibrationOptions().coverage,
                     .calibration_episodes = std::max(request.episodes, kLeastCalibrationEpisodes),
                     .conditions = condition_sets(request.conditions)};
  std::vector<StudyRun> runs(architectures.size() * request.seeds);
  std::mutex reporting;
  parallel_for(runs.size(), [&](std::size_t run) {
    TrainRequest training{.settings = request.settings, .resume = true};
    training.settings.architecture = architectures[run / request.seeds];
    training.settings.seed = request.first_seed + run % request.seeds;
    const std::string name = fmt::format("{}-{}", training.settings.architecture, training.settings.seed);
    training.output = fmt::format("{}/{}.policy", request.directory, name);
    run_isolated([&] { runs[run] = train_and_measure(task, request, training, result); });
    const std::lock_guard lock(reporting);
    if (request.progress) request.progress(name, runs[run].trees.measurement.rates.mean_return.value.value_or(0));
  });

  for (std::size_t run = 0; run < runs.size(); ++run) {
    if (run % request.seeds == 0) result.rows.push_back({architectures[run / request.seeds]});
    add_run(result.rows.back(), runs[run]);
    if (runs[run].is_undecided) result.status = Status::kUndecided;
  }
  return result;
}

}  // namespace lpcheck
