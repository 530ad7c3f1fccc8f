#include "lib/metrics/fit.hpp"

#include <algorithm>
#include <array>
#include <mutex>

#include "lib/metrics/information.hpp"
#include "lib/support/error.hpp"
#include "lib/support/text.hpp"

namespace lpcheck {
namespace {

/// Episodes are dealt into at most this many groups, each with its own sums, to be resampled.
constexpr std::size_t kMostFitGroups = 100;
constexpr std::size_t kFewestCountGroups = 10;
constexpr std::size_t kMostCounts = std::size_t{1} << 22U;
constexpr std::size_t kInformationResamples = 200;
/// Responses scaled to [0, 1] are summed in fixed point, so the order of the batches cannot change a result.
constexpr double kFixedOne = 0x1p44;

__extension__ using WideCount = unsigned __int128;

struct Moments {
  std::uint64_t steps = 0;
  WideCount sum = 0;
  WideCount squares = 0;
};

std::optional<double> mean_of_defined(std::span<const std::optional<double>> values) {
  double sum = 0;
  double count = 0;
  for (const std::optional<double>& value : values) {
    sum += value.value_or(0);
    count += value ? 1 : 0;
  }
  return count > 0 ? std::optional(sum / count) : std::nullopt;
}

class FitPass {
 public:
  FitPass(const Program& program, const Score& score, bool with_information)
      : program_(program),
        score_(score),
        numbering_(program),
        columns_(columns_of(program)),
        predicates_(columns_),
        layout_{program.neurons.size(), numbering_.rules(), program.neurons.front().rules.size()},
        by_episode_(score.resamples_episodes()),
        locks_(program.neurons.size()) {
    for (const RuleRef ref : program.rule_refs()) rule_predicate_.push_back(predicates_.add(program.rule(ref).formula));
    std::size_t units = 0;
    for (const StepTally& unit : by_episode_ ? score.episodes : score.blocks.tallies) {
      rank_of_unit_.push_back(unit.steps > 0 ? units++ : 0);
    }
    moments_.assign(std::min(units, kMostFitGroups), std::vector<Moments>(layout_.rules));
    if (!with_information) return;
    const std::size_t affordable = std::min(kMostCounts / std::max<std::size_t>(1, layout_.size()), moments_.size());
    const std::size_t groups = affordable >= std::min(kFewestCountGroups, moments_.size()) ? affordable : 1;
    counts_.assign(groups, std::vector<double>(layout_.size()));
  }

  Fit run(const Trace& trace, ResamplingSeed seed) {
    const ScanSummary again = trace.scan({columns_}, [&](const Batch& batch) {
      add(batch);
      return std::function<void()>();
    });
    if (again.steps != score_.total.steps) changed(trace.name());
    Fit fit{.neurons = std::vector<NeuronMeasures>(layout_.neurons)};
    finish_moments(fit, seed);
    if (!counts_.empty()) finish_information(fit, seed);
    return fit;
  }

 private:
  static std::vector<std::string> columns_of(const Program& program) {
    std::vector<std::string> columns = program.neuron_names();
    std::ranges::copy(program.used_variables(), std::back_inserter(columns));
    return columns;
  }

  [[noreturn]] static void changed(const std::string& place) {
    refuse("{}: the trace changed while it was being read", place);
  }

  /// Step by step, then neuron by neuron.
  [[nodiscard]] std::vector<RuleNumber> true_rules(const Batch& batch) const {
    const std::vector<Bits> truth = predicates_.evaluate(batch.columns, batch.rows);
    std::vector<RuleNumber> rules(batch.rows * layout_.neurons);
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
        steps.for_each([&](std::size_t row) { rules[row * layout_.neurons + n] = r; });
      }
      if (seen.count() < batch.rows) complain((~seen).first(), "no rule");
    }
    return rules;
  }

  [[nodiscard]] std::vector<EpisodeRun> runs_by_rank(const Batch& batch) const {
    std::vector<EpisodeRun> runs = by_episode_ ? batch.runs : std::vector<EpisodeRun>();
    const std::uint64_t length = score_.blocks.length;
    for (std::size_t begin = 0; !by_episode_ && begin < batch.rows; begin = runs.back().end) {
      const std::uint64_t block = (batch.first_step + begin) / length;
      runs.push_back({begin, std::min<std::size_t>(batch.rows, (block + 1) * length - batch.first_step), block});
    }
    for (EpisodeRun& run : runs) {
      if (run.episode >= rank_of_unit_.size()) changed(batch.where(run.begin));
      run.episode = rank_of_unit_[run.episode];
    }
    return runs;
  }

  void add(const Batch& batch) {
    const std::vector<RuleNumber> rules = true_rules(batch);
    const std::vector<EpisodeRun> runs = runs_by_rank(batch);
    for (std::size_t n = 0; n < layout_.neurons; ++n) {
      const double low = score_.neurons[n].lowest / 2;
      const double span = score_.neurons[n].highest / 2 - low;
      const std::lock_guard lock(locks_[n]);
      for (const EpisodeRun& run : runs) {
        Moments* moments = moments_[run.episode % moments_.size()].data();
        double* counts = counts_.empty() ? nullptr : counts_[run.episode % counts_.size()].data();
        for (std::size_t row = run.begin; row < run.end; ++row) {
          // Halving first keeps the widest ranges finite, and changes no quotient.
          const double unit = span > 0 ? (batch.columns[n][row] / 2 - low) / span : 0;
          if (!(unit >= 0 && unit <= 1)) changed(batch.where(row));
          const std::span<const RuleNumber> at_step(&rules[row * layout_.neurons], layout_.neurons);
          const auto fixed = static_cast<std::uint64_t>(static_cast<std::int64_t>(unit * kFixedOne));
          Moments& own = moments[at_step[n]];
          ++own.steps;
          own.sum += fixed;
          own.squares += WideCount{fixed} * fixed;
          if (counts != nullptr) count_step(counts, n, unit, at_step);
        }
      }
    }
  }

  void count_step(double* counts, std::size_t neuron, double unit, std::span<const RuleNumber> rules) const {
    const auto bin = std::min(static_cast<std::size_t>(static_cast<int>(unit * kResponseBins)), kResponseBins - 1);
    double* by_bin = counts + layout_.bin_row(neuron, bin);
    double* by_rule = counts + layout_.rule_row(rules[neuron]);
    for (const RuleNumber rule : rules) {
      ++by_bin[rule];
      ++by_rule[rule];
    }
  }

  /// Each neuron's variance, then each neuron's r2, from the steps, sum and sum of squares of each rule.
  [[nodiscard]] std::vector<std::optional<double>> by_neuron(std::span<const double> sums) const {
    std::vector<std::optional<double>> measures(2 * layout_.neurons);
    for (std::size_t n = 0; n < layout_.neurons; ++n) {
      std::array<double, 3> all{};
      double within = 0;
      std::vector<std::optional<double>> variances;
      for (RuleNumber r = numbering_.first_rule(n); r < numbering_.first_rule(n + 1); ++r) {
        const std::span<const double> own = sums.subspan(std::size_t{3} * r, 3);
        if (own[0] == 0) continue;
        const double error = std::max(0.0, own[2] - own[1] * own[1] / own[0]);
        within += error;
        variances.emplace_back(error / own[0]);
        std::ranges::transform(all, own, all.begin(), std::plus());
      }
      measures[n] = mean_of_defined(variances);
      const double total = all[2] - all[1] * all[1] / all[0];
      if (total > 1e-14 * all[2]) measures[layout_.neurons + n] = std::max(0.0, 1 - within / total);
    }
    return measures;
  }

  void finish_moments(Fit& fit, ResamplingSeed seed) const {
    std::vector<std::vector<double>> units;
    std::vector<double> total(3 * layout_.rules);
    for (const std::vector<Moments>& group : moments_) {
      std::vector<double>& sums = units.emplace_back();
      for (const auto& [steps, sum, squares] : group) {
        sums.insert(sums.end(), {static_cast<double>(steps), static_cast<double>(sum) / kFixedOne,
                                 static_cast<double>(squares) / (kFixedOne * kFixedOne)});
      }
      std::ranges::transform(total, sums, total.begin(), std::plus());
    }
    const auto overall = [&](std::span<const double> sums) {
      const auto measures = by_neuron(sums);
      return std::vector{mean_of_defined(std::span(measures).first(layout_.neurons)),
                         mean_of_defined(std::span(measures).last(layout_.neurons))};
    };
    const std::vector<Estimate> estimates = bootstrap(units, overall, seed);
    fit.variance = estimates[0];
    fit.r2 = estimates[1];
    const auto measures = by_neuron(total);
    for (std::size_t n = 0; n < layout_.neurons; ++n) fit.neurons[n] = {measures[n], measures[layout_.neurons + n]};
  }

  void finish_information(Fit& fit, ResamplingSeed seed) const {
    const auto all_measures = [&](std::span<const double> counts) {
      const Disentanglement found = disentanglement_of(layout_, counts);
      std::vector<std::optional<double>> measures{found.mig, found.modularity};
      for (std::size_t n = 0; n < layout_.neurons; ++n) {
        const auto own = std::span(found.gaps).subspan(numbering_.first_rule(n), program_.neurons[n].rules.size());
        measures.insert(measures.end(), {mean_of_defined(own), found.modularities[n]});
      }
      return measures;
    };
    const std::vector<Estimate> estimates = bootstrap(counts_, all_measures, seed, kInformationResamples);
    fit.mig = estimates[0];
    fit.modularity = estimates[1];
    for (std::size_t n = 0; n < layout_.neurons; ++n) {
      fit.neurons[n].mig = estimates[2 + 2 * n].value;
      fit.neurons[n].modularity = estimates[3 + 2 * n].value;
    }
  }

  const Program& program_;
  const Score& score_;
  Interpreter numbering_;
  std::vector<std::string> columns_;
  Predicates predicates_;
  std::vector<std::size_t> rule_predicate_;
  CountLayout layout_;
  bool by_episode_;
  std::vector<std::size_t> rank_of_unit_;
  std::vector<std::vector<Moments>> moments_;  ///< by group, then rule
  std::vector<std::vector<double>> counts_;    ///< by group
  std::vector<std::mutex> locks_;              ///< each neuron has its own rows of the sums
};

}  // namespace

Fit measure_fit(const Program& program, const Trace& trace, const Score& score, bool with_information,
                ResamplingSeed seed) {
  return FitPass(program, score, with_information).run(trace, seed);
}

}  // namespace lpcheck
