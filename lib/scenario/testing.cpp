#include "lib/scenario/testing.hpp"

#include <algorithm>
#include <cmath>

#include "lib/scenario/envelope.hpp"
#include "lib/scenario/search.hpp"
#include "lib/support/interrupt.hpp"

namespace lpcheck {
namespace {

constexpr std::size_t kUsualRuns = 1000;
/// As the number of failures that the allowed rate would give. With fewer, a good policy is often left unknown.
constexpr double kFailuresToMeasureBy = 10;
constexpr double kFailuresToFitBy = 20;
constexpr std::size_t kMostUsualRuns = 100'000;
/// A rule fits the runs that it was chosen on better than fresh ones, and the bound lies above the rate.
constexpr double kShareOfRateAimedAt = 0.25;
/// Each purpose has its own random numbers.
enum class Draws : std::uint8_t { kMeasuring, kSearching, kValidating };

class Tester {
 public:
  Tester(const TestPlan& plan, const Simulate& simulate, const Simulate& measure)
      : plan_(plan),
        simulate_(simulate),
        measure_(measure),
        results_{std::vector<RequirementTest>(plan.allowed_rates.size())} {
    results_.planned_runs = is_one_run() ? 1 : plan.runs.value_or(usual_runs());
  }

  TestResults run() && {
    std::vector<RequirementTest>& tests = results_.requirements;
    for (std::size_t r = 0; r < tests.size(); ++r) search(r);
    std::vector<std::vector<JudgedRun>> runs = run_uniformly(plan_.space, seed_for(Draws::kMeasuring, 0), "measuring");
    for (std::size_t r = 0; r < tests.size(); ++r) conclude(r, std::move(runs[r]));
    for (std::size_t r = 0; r < tests.size() && plan_.wants_envelopes && !results_.is_cut_short; ++r) find_envelope(r);
    return std::move(results_);
  }

 private:
  [[nodiscard]] bool is_one_run() const {
    return !plan_.has_noise && std::ranges::none_of(plan_.space, &VariedParameter::varies);
  }

  [[nodiscard]] double envelope_rate(std::size_t r) const {
    return plan_.allowed_rates[r] > 0 ? plan_.allowed_rates[r] : kUsualEnvelopeRate;
  }

  [[nodiscard]] std::size_t usual_runs() const {
    double runs = kUsualRuns;
    for (std::size_t r = 0; r < plan_.allowed_rates.size(); ++r)
      runs = std::max(runs, (plan_.wants_envelopes ? kFailuresToFitBy : kFailuresToMeasureBy) / envelope_rate(r));
    return static_cast<std::size_t>(std::round(std::min<double>(runs, kMostUsualRuns)));
  }

  /// Those for measuring are the episodes of the same seed, as `record` runs them.
  [[nodiscard]] std::uint64_t seed_for(Draws draws, std::size_t r) const {
    return plan_.seed ^ (static_cast<std::uint64_t>(draws) << 60U) ^ (r << 40U);
  }

  bool go_on(const std::string& doing, std::size_t done, std::size_t total) {
    InterruptScope::poll();
    if (plan_.progress && total > 0) plan_.progress(doing, std::min(done, total), total);
    if (done >= total) return false;
    results_.is_cut_short |= plan_.must_stop && plan_.must_stop();
    return !results_.is_cut_short;
  }

  [[nodiscard]] JudgeScenarios judge_of(std::size_t r) const {
    return [this, r](std::span<const Scenario> scenarios) {
      std::vector<RunOutcome> outcomes;
      for (const std::vector<RunOutcome>& all : simulate_(scenarios)) outcomes.push_back(all[r]);
      return outcomes;
    };
  }

  void search(std::size_t r) {
    const std::size_t most = std::min(results_.planned_runs, kUsualRuns * 10) / 2;
    const FailureSearch found = search_for_failure(plan_.space, judge_of(r), seed_for(Draws::kSearching, r),
                                                   [&](std::size_t runs) { return go_on("searching", runs, most); });
    RequirementTest& test = results_.requirements[r];
    test.failing = found.failing;
    test.search_runs = found.runs;
    test.is_found_by_search = found.failing.has_value();
  }

  /// By requirement.
  std::vector<std::vector<JudgedRun>> run_uniformly(const ScenarioSpace& space, std::uint64_t seed,
                                                    const std::string& doing) {
    // Small enough for a prompt stop at first, and growing so that a cluster has work for all.
    constexpr std::size_t kLeastBatch = 32;
    constexpr std::size_t kShareOfDone = 4;
    std::vector<std::vector<JudgedRun>> runs(plan_.allowed_rates.size());
    for (std::size_t done = 0; go_on(doing, done, results_.planned_runs);) {
      std::vector<Scenario> batch(
          std::min({std::max(kLeastBatch, done / kShareOfDone), plan_.largest_batch, results_.planned_runs - done}));
      for (std::size_t s = 0; s < batch.size(); ++s) {
        Random random(seed, done + s);
        batch[s] = Scenario::drawn(space, random);
      }
      // One that was stopped gives only its first runs.
      const std::vector<std::vector<RunOutcome>> outcomes = measure_(batch);
      for (std::size_t s = 0; s < outcomes.size(); ++s) {
        for (std::size_t r = 0; r < runs.size(); ++r) runs[r].push_back({outcomes[s][r], batch[s]});
      }
      done += outcomes.size();
    }
    return runs;
  }

  [[nodiscard]] FailureRate rate_in(const std::vector<JudgedRun>& runs) const {
    const auto failures = static_cast<std::size_t>(std::ranges::count(runs, true, &JudgedRun::fails));
    // Where every run is the same, one tells all.
    if (is_one_run() && !runs.empty())
      return {1, failures, static_cast<double>(failures), static_cast<double>(failures)};
    return FailureRate::of(runs.size(), failures);
  }

  void conclude(std::size_t r, std::vector<JudgedRun> runs) {
    using enum RequirementTest::Verdict;
    RequirementTest& test = results_.requirements[r];
    test.runs = std::move(runs);
    test.rate = rate_in(test.runs);
    test.is_premise_met = std::ranges::any_of(test.runs, &JudgedRun::meets_premise);
    const auto failed = std::ranges::find(test.runs, true, &JudgedRun::fails);
    if (!test.failing && failed != test.runs.end()) test.failing = failed->scenario;
    if (test.failing) test.failing = shortened(plan_.space, judge_of(r), *test.failing);

    const double allowed = plan_.allowed_rates[r];
    // A bound holds for a number of runs that was fixed beforehand, and so not for those before a stop.
    const bool is_whole = test.runs.size() == results_.planned_runs;
    if (allowed > 0 ? is_whole && test.rate.lower > allowed : test.failing.has_value()) {
      test.verdict = kRefuted;
    } else if (is_whole && test.is_premise_met && (allowed == 0 || test.rate.upper <= allowed)) {
      test.verdict = kObserved;
    }
  }

  void find_envelope(std::size_t r) {
    RequirementTest& test = results_.requirements[r];
    const double allowed = envelope_rate(r);
    const std::optional<ScenarioSpace> part = fit_envelope(plan_.space, test.runs, kShareOfRateAimedAt * allowed);
    if (!part) return;
    const std::vector<JudgedRun> fresh =
        run_uniformly(*part, seed_for(Draws::kValidating, r), "validating the envelope")[r];
    const FailureRate rate = rate_in(fresh);
    const bool is_validated = fresh.size() == results_.planned_runs && rate.upper <= allowed &&
                              std::ranges::any_of(fresh, &JudgedRun::meets_premise);
    test.envelope = {*part, volume_of(*part, plan_.space), allowed, rate, is_validated};
  }

  const TestPlan& plan_;
  const Simulate& simulate_;
  const Simulate& measure_;
  TestResults results_;
};

}  // namespace

TestResults test_requirements(const TestPlan& plan, const Simulate& simulate, const Simulate& measure) {
  return Tester(plan, simulate, measure).run();
}

}  // namespace lpcheck
