#include "frontends/jobs/check/gates.hpp"

#include <cmath>

#include "lib/support/error.hpp"
#include "lib/support/text.hpp"

namespace lpcheck {
namespace {

/// A measure as it would be if every open question went against it, and if every one went its way.
struct Gauge {
  Rational worst;
  Rational best;
  std::optional<Range> interval;
};

Rational exact_share(std::uint64_t part, std::uint64_t whole) {
  return Rational::of_count(part) / Rational::of_count(whole);
}

Gauge certain(const Rational& value, const std::optional<Range>& interval) { return {value, value, interval}; }

Gauge read_gauge(Gate gate, const Program& program, const Measurement& found, const std::optional<Baseline>& baseline) {
  const StepTally& total = found.score.total;
  const ScanSummary& scan = found.score.scan;
  const Rates& rates = found.rates;
  Gauge conflicts{exact_share(total.conflicting + total.unknown, total.steps),
                  exact_share(total.conflicting, total.steps), rates.conflict_rate.interval};
  const std::string_view name = info(gate).name;
  switch (gate) {
    case Gate::kMaxConflictRate: return conflicts;
    case Gate::kMaxPairConflictRate: {
      const std::uint64_t pairs = total.steps * neuron_pairs(found.score);
      return {exact_share(total.conflicting_pairs + total.unknown_pairs, pairs),
              exact_share(total.conflicting_pairs, pairs), rates.pair_conflict_rate.interval};
    }
    case Gate::kMinPathAccuracy: {
      Rational sum;
      for (const Rational& accuracy : path_accuracies(program, found.score)) sum = sum + accuracy;
      return certain(sum / Rational::of_count(program.neurons.size()), rates.path_accuracy.interval);
    }
    case Gate::kMinR2:
      if (!found.fit || !found.fit->r2.value)
        refuse("{}: {} cannot be evaluated: every neuron is constant", found.trace_name, name);
      // Beyond twelve places r2 is rounding error, which must not fail a value that equals its limit.
      return certain(Rational::of_decimal(*found.fit->r2.value).rounded(12), found.fit->r2.interval);
    case Gate::kMinInformative: return certain(Rational::of_count(found.informative_count()), std::nullopt);
    case Gate::kMinReturn:
      if (!rates.mean_return.value) {
        refuse("{} cannot be evaluated: {}{}{}", name, scan.no_returns, scan.notes.empty() ? "" : "\n",
               join(scan.notes, "\n"));
      }
      return certain(Rational::of_decimal(*rates.mean_return.value), rates.mean_return.interval);
    case Gate::kMaxIncrease: {
      if (!baseline) refuse("--max-increase needs --baseline");
      const Rational before = exact_share(baseline->conflicting_steps, baseline->steps);
      return {conflicts.worst - before, conflicts.best - before, std::nullopt};
    }
    case Gate::kMaxDroppedShare:
      return certain(exact_share(scan.dropped_steps, scan.dropped_steps + scan.steps), std::nullopt);
  }
  throw SelfCheckError("a gate has no measure");
}

/// Which episodes a mean return is of, where that could be taken otherwise.
std::string scope_of_return(const Measurement& found) {
  const Score& score = found.score;
  std::string text;
  if (found.where) {
    double sum = 0;
    std::uint64_t reached = 0;
    for (std::size_t e = 0; e < score.episodes.size(); ++e) {
      if (score.episodes[e].steps == 0) continue;
      sum += score.scan.episodes[e].total_reward;
      ++reached;
    }
    text =
        fmt::format("; it is over every step of {}, whatever --where keeps", counted(score.episodes.size(), "episode"));
    if (reached > 0 && reached < score.episodes.size())
      text += fmt::format(" ({:.6g} over the {} with a kept step)", sum / static_cast<double>(reached),
                          with_commas(reached));
  }
  return found.has_steps ? text : text + "; without a step column, the episodes are taken to be whole";
}

/// The two traces are taken as independent, so the half-widths of their intervals add in squares.
void weigh_against_noise(const Baseline& baseline, const Estimate& now, GateResult& result) {
  const double change = result.measured.value.value_or(0);
  result.message += fmt::format(" (from {:.4f} in {} to {:.4f}", now.value.value_or(0) - change, baseline.name,
                                now.value.value_or(0));
  if (!baseline.interval || !now.interval) {
    result.message += "; without two intervals the noise is unknown)";
    return;
  }
  const double noise =
      std::hypot(baseline.interval->high - baseline.interval->low, now.interval->high - now.interval->low) / 2;
  result.measured.interval = Range{change - noise, change + noise};
  result.within_noise = std::abs(change) <= noise;
  result.message += fmt::format("; {} the noise of ±{:.4f})", *result.within_noise ? "within" : "beyond", noise);
}

/// Four digits, or as many as it takes to differ from the limit.
std::string beside_limit(double value, double limit) {
  int digits = std::abs(value) >= 1000 ? 6 : 4;
  while (digits < 17 && value != limit &&
         fmt::format("{:.{}g}", value, digits) == fmt::format("{:.{}g}", limit, digits))
    ++digits;
  return fmt::format("{:.{}g}", value, digits);
}

}  // namespace

std::vector<GateResult> evaluate_gates(const Program& program, const Measurement& measurement,
                                       const std::map<Gate, double>& limits, const std::optional<Baseline>& baseline) {
  std::vector<GateResult> results;
  for (const auto& [gate, limit] : limits) {
    const GateInfo& about = info(gate);
    const Gauge gauge = read_gauge(gate, program, measurement, baseline);
    const Rational bound = Rational::of_decimal(limit);
    const auto meets = [&](const Rational& value) { return about.is_maximum() ? value <= bound : value >= bound; };
    GateResult result{gate,
                      limit,
                      {gauge.worst.to_double(), gauge.interval},
                      meets(gauge.worst)  ? Status::kPass
                      : meets(gauge.best) ? Status::kUndecided
                                          : Status::kFail};
    const char* relation = result.status == Status::kPass ? (about.is_maximum() ? "at most" : "at least")
                           : about.is_maximum()           ? "above"
                                                          : "below";
    result.message =
        fmt::format("{} {} is {} {}{}", about.measure, beside_limit(gauge.worst.to_double(), limit), relation, limit,
                    result.status == Status::kUndecided ? " if the undecided steps conflict" : "");
    if (gate == Gate::kMaxIncrease && baseline) {
      weigh_against_noise(*baseline, measurement.rates.conflict_rate, result);
    } else if (gauge.interval && gauge.interval->low < limit && limit < gauge.interval->high) {
      result.message += " (the limit is inside the 95% interval, so other episodes may decide otherwise)";
    }
    if (gate == Gate::kMinReturn) result.message += scope_of_return(measurement);
    results.push_back(std::move(result));
  }
  return results;
}

}  // namespace lpcheck
