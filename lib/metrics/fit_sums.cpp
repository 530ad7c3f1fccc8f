#include "lib/metrics/fit_sums.hpp"

#include <algorithm>
#include <mutex>

#include "lib/metrics/true_rules.hpp"
#include "lib/support/error.hpp"
#include "lib/support/text.hpp"

namespace lpcheck {
namespace {

class FitPass {
 public:
  FitPass(const Program& program, const FitPlan& plan)
      : program_(program),
        plan_(plan),
        numbering_(program),
        columns_(columns_of(program)),
        predicates_(columns_),
        layout_(count_layout(program)),
        locks_(program.neurons.size()) {
    for (const RuleRef ref : program.rule_refs()) rule_predicate_.push_back(predicates_.add(program.rule(ref).formula));
    sums_.moments.assign(plan.moment_groups, std::vector<FitSums::Moments>(layout_.rules));
    for (std::size_t group = 0; group < plan.count_groups; ++group) sums_.counts.emplace_back(layout_.size());
  }

  FitSums run(const Trace& trace) && {
    const auto visit = [&](const Batch& batch) {
      add(batch);
      return std::function<void()>();
    };
    sums_.steps = trace.scan({columns_}, visit).steps;
    return std::move(sums_);
  }

 private:
  static std::vector<std::string> columns_of(const Program& program) {
    std::vector<std::string> columns = program.neuron_names();
    std::ranges::copy(program.used_variables(), std::back_inserter(columns));
    return columns;
  }

  [[nodiscard]] TrueRules true_rules(const Batch& batch) const {
    const std::vector<Bits> truth = predicates_.evaluate(batch.columns, batch.rows);
    TrueRules rules(layout_, batch.rows, !sums_.counts.empty());
    for (std::size_t n = 0; n < layout_.neurons; ++n) {
      const auto complain = [&](std::size_t row, std::string_view problem) {
        refuse("{}: the state satisfies {} of neuron {}; these measures need exactly one (lpcheck check shows why)",
               batch.where(row), problem, quote(program_.neurons[n].name));
      };
      Bits seen(batch.rows);
      for (RuleNumber r = numbering_.first_rule(n); r < numbering_.first_rule(n + 1); ++r) {
        const Bits& steps = truth[rule_predicate_[r]];
        if (steps.count_both(seen) > 0) complain((steps & seen).first(), "two rules");
        seen |= steps;
        steps.for_each([&](std::size_t row) { rules.set(row, n, r); });
      }
      if (seen.count() < batch.rows) complain((~seen).first(), "no rule");
    }
    return rules;
  }

  [[nodiscard]] std::vector<EpisodeRun> runs_by_rank(const Batch& batch) const {
    std::vector<EpisodeRun> runs = plan_.block_length == 0 ? batch.runs : std::vector<EpisodeRun>();
    const std::uint64_t length = plan_.block_length;
    for (std::size_t begin = 0; length > 0 && begin < batch.rows; begin = runs.back().end) {
      const std::uint64_t block = (batch.first_step + begin) / length;
      runs.push_back({begin, std::min<std::size_t>(batch.rows, (block + 1) * length - batch.first_step), block});
    }
    for (EpisodeRun& run : runs) {
      if (run.episode >= plan_.rank_of_unit.size()) refuse_changed_trace(batch.where(run.begin));
      run.episode = plan_.rank_of_unit[run.episode];
    }
    return runs;
  }

  void add(const Batch& batch) {
    const TrueRules rules = true_rules(batch);
    std::vector<std::uint8_t> bins(batch.rows);
    const std::vector<EpisodeRun> runs = runs_by_rank(batch);
    for (std::size_t n = 0; n < layout_.neurons; ++n) {
      const double low = plan_.lowest[n] / 2;
      const double span = plan_.highest[n] / 2 - low;
      const std::lock_guard lock(locks_[n]);
      for (const EpisodeRun& run : runs) {
        FitSums::Moments* moments = sums_.moments[run.episode % sums_.moments.size()].data();
        for (std::size_t row = run.begin; row < run.end; ++row) {
          // Halving both terms first avoids overflow on the widest ranges, and leaves the quotient unchanged.
          const double unit = span > 0 ? (batch.columns[n][row] / 2 - low) / span : 0;
          if (!(unit >= 0 && unit <= 1)) refuse_changed_trace(batch.where(row));
          const auto fixed = static_cast<std::uint64_t>(static_cast<std::int64_t>(unit * FitSums::kOne));
          FitSums::Moments& own = moments[rules.at(row, n)];
          ++own.steps;
          own.sum += fixed;
          own.squares += FitSums::Wide{fixed} * fixed;
          bins[row] =
              static_cast<std::uint8_t>(std::min<int>(static_cast<int>(unit * kResponseBins), kResponseBins - 1));
        }
        if (!sums_.counts.empty()) rules.count(n, run, bins, sums_.counts[run.episode % sums_.counts.size()]);
      }
    }
  }

  const Program& program_;
  const FitPlan& plan_;
  Interpreter numbering_;
  std::vector<std::string> columns_;
  Predicates predicates_;
  std::vector<std::size_t> rule_predicate_;
  CountLayout layout_;
  FitSums sums_;
  std::vector<std::mutex> locks_;  ///< each neuron has its own rows of the sums
};

}  // namespace

CountLayout count_layout(const Program& program) {
  return {program.neurons.size(), program.rule_refs().size(), program.neurons.front().rules.size()};
}

FitPlan FitPlan::of(const Program& program, const Score& score, bool with_information) {
  constexpr std::size_t kMostMomentGroups = 100;
  constexpr std::size_t kFewestCountGroups = 10;
  constexpr std::size_t kMostCounts = std::size_t{1} << 22U;
  FitPlan plan{.block_length = score.resamples_episodes() ? 0 : score.blocks.length};
  for (const NeuronTally& neuron : score.neurons) {
    plan.lowest.push_back(neuron.lowest);
    plan.highest.push_back(neuron.highest);
  }
  std::size_t units = 0;
  for (const StepTally& unit : plan.block_length == 0 ? score.episodes : score.blocks.tallies)
    plan.rank_of_unit.push_back(unit.steps > 0 ? units++ : 0);
  plan.moment_groups = std::min(units, kMostMomentGroups);
  const std::size_t affordable =
      std::min(kMostCounts / std::max<std::size_t>(1, count_layout(program).size()), plan.moment_groups);
  if (with_information)
    plan.count_groups = affordable >= std::min(kFewestCountGroups, plan.moment_groups) ? affordable : 1;
  return plan;
}

void FitSums::merge(FitSums other) {
  if (moments.empty()) {
    *this = std::move(other);
    return;
  }
  steps += other.steps;
  for (std::size_t group = 0; group < moments.size(); ++group) {
    std::ranges::transform(moments[group], other.moments.at(group), moments[group].begin(), [](Moments a, Moments b) {
      return Moments{a.steps + b.steps, a.sum + b.sum, a.squares + b.squares};
    });
  }
  for (std::size_t group = 0; group < counts.size(); ++group)
    std::ranges::transform(counts[group], other.counts.at(group), counts[group].begin(), std::plus());
}

FitSums sum_fit(const Program& program, const Trace& trace, const FitPlan& plan) {
  return FitPass(program, plan).run(trace);
}

void refuse_changed_trace(const std::string& place) { refuse("{}: the trace changed while it was being read", place); }

}  // namespace lpcheck
