#include "frontends/jobs/study/study.hpp"

#include <algorithm>
#include <mutex>

#include "frontends/inputs/episodes.hpp"
#include "frontends/io/output_file.hpp"
#include "lib/policy/architectures.hpp"
#include "lib/support/error.hpp"
#include "lib/support/parallel.hpp"
#include "lib/support/text.hpp"

namespace lpcheck {
namespace {

MetricsResult train_and_measure(const Task& task, const StudyRequest& request, const TrainRequest& training) {
  const PolicyFile file = own_policy(printable(training.output), train(task, training));
  const Extraction fitted =
      extract_program(RecordedEpisodes(file, task, {request.episodes, 0}).dataset(), extraction_options_for(task));
  return metrics({file.name, fitted.program}, RecordedEpisodes(file, task, {request.episodes, 1}).trace,
                 {request.timeout}, 0);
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
  make_directory(request.directory);
  std::vector<MetricsResult> runs(architectures.size() * request.seeds);
  std::mutex reporting;
  parallel_for(runs.size(), [&](std::size_t run) {
    TrainRequest training{.settings = request.settings, .resume = true};
    training.settings.architecture = architectures[run / request.seeds];
    training.settings.seed = run % request.seeds;
    const std::string name = fmt::format("{}-{}", training.settings.architecture, training.settings.seed);
    training.output = fmt::format("{}/{}.policy", request.directory, name);
    run_isolated([&] { runs[run] = train_and_measure(task, request, training); });
    const std::lock_guard lock(reporting);
    if (request.progress) request.progress(name, runs[run].measurement.rates.mean_return.value.value_or(0));
  });

  StudyResult result{task.name, request.seeds, request.episodes};
  for (std::size_t run = 0; run < runs.size(); ++run) {
    if (run % request.seeds == 0) result.rows.push_back({architectures[run / request.seeds]});
    const Measurement& found = runs[run].measurement;
    if (const auto& mean = found.rates.mean_return.value) result.rows.back().returns.values.push_back(*mean);
    result.rows.back().summary.add(runs[run].file.program, found);
    if (found.undecided()) result.status = Status::kUndecided;
  }
  return result;
}

}  // namespace lpcheck
