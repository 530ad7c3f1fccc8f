#include "solver/check/gates.hpp"

#include <algorithm>
#include <cmath>

#include "lib/interpret/calibration.hpp"
#include "lib/support/error.hpp"
#include "lib/support/text.hpp"

namespace lpcheck {
namespace {

Rational exact_share(std::uint64_t part, std::uint64_t whole) {
  return Rational::of_count(part) / Rational::of_count(whole);
}

Gauge certain(const Rational& value, const std::optional<Range>& interval = std::nullopt) {
  return {value, value, interval};
}

Gauge conflict_rate(const GateInputs& inputs) {
  const StepTally& total = inputs.measurement.score.total;
  return {exact_share(total.conflicting + total.unknown, total.steps), exact_share(total.conflicting, total.steps),
          inputs.measurement.rates.conflict_rate.interval};
}

Gauge pair_conflict_rate(const GateInputs& inputs) {
  if (promised_conflict_rate(inputs.program))
    refuse(
        "max-pair-conflict-rate cannot be evaluated: these rules conflict only in larger sets; use "
        "--max-conflict-rate, or extract with --shape trees");
  const Score& score = inputs.measurement.score;
  const std::uint64_t pairs = score.total.steps * neuron_pairs(score);
  return {exact_share(score.total.conflicting_pairs + score.total.unknown_pairs, pairs),
          exact_share(score.total.conflicting_pairs, pairs), inputs.measurement.rates.pair_conflict_rate.interval};
}

Gauge path_accuracy(const GateInputs& inputs) {
  Rational sum;
  for (const Rational& accuracy : path_accuracies(inputs.program, inputs.measurement.score)) sum = sum + accuracy;
  return certain(sum / Rational::of_count(inputs.program.neurons.size()),
                 inputs.measurement.rates.path_accuracy.interval);
}

Gauge contained_share(const GateInputs& inputs) {
  const StepTally& total = inputs.measurement.score.total;
  return certain(exact_share(total.containing, total.steps), inputs.measurement.rates.containment.interval);
}

Gauge share_of_other_states(const GateInputs& inputs) {
  const std::optional<double>& share = inputs.measurement.rates.joint_share.value;
  if (!share) refuse("{}: max-joint-share cannot be evaluated on a single step", inputs.measurement.trace_name);
  return certain(Rational::of_decimal(*share));
}

Gauge explained_variance(const GateInputs& inputs) {
  if (is_calibrated(inputs.program))
    refuse(
        "min-r2 cannot be evaluated: calibrated rules overlap, so no one of them is the true rule; use "
        "--max-joint-share, or extract with --shape trees");
  const Measurement& found = inputs.measurement;
  if (!found.fit || !found.fit->r2.value)
    refuse("{}: min-r2 cannot be evaluated: every neuron is constant", found.trace_name);
  // Beyond twelve places r2 is rounding error, which must not fail a value that equals its limit.
  return certain(Rational::of_decimal(*found.fit->r2.value).rounded(12), found.fit->r2.interval);
}

Gauge informative_count(const GateInputs& inputs) {
  return certain(Rational::of_count(inputs.measurement.informative_count()));
}

/// Which episodes a mean return is of, where that could be taken otherwise.
std::string scope_of_return(const Measurement& found) {
  const Score& score = found.score;
  std::string text;
  if (found.where) {
    double sum = 0;
    std::uint64_t reached = 0;
    for (std::size_t e = 0; e < score.episodes.size(); ++e) {
      if (score.episodes[e].steps == 0 || std::isnan(score.scan.episodes[e].total_reward)) continue;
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

Gauge episode_return(const GateInputs& inputs) {
  const ScanSummary& scan = inputs.measurement.score.scan;
  const Estimate& mean = inputs.measurement.rates.mean_return;
  if (!mean.value) {
    refuse("min-return cannot be evaluated: {}{}{}", scan.no_returns, scan.notes.empty() ? "" : "\n",
           join(scan.notes, "\n"));
  }
  AssumptionLog::note(scan.return_assumptions);
  Gauge gauge = certain(Rational::of_decimal(*mean.value), mean.interval);
  gauge.remark = scope_of_return(inputs.measurement);
  return gauge;
}

/// The two traces are taken as independent, so the half-widths of their intervals add in squares.
Gauge rise_from_baseline(const GateInputs& inputs) {
  const Baseline& baseline = inputs.baseline.value();
  const Rational before = exact_share(baseline.conflicting_steps, baseline.steps);
  const Gauge now = conflict_rate(inputs);
  Gauge rise{now.worst - before, now.best - before};
  rise.remark =
      fmt::format(" (from {:.4f} in {} to {:.4f}; ", before.to_double(), baseline.name, now.worst.to_double());
  if (!baseline.interval || !now.interval) {
    rise.remark += "without two intervals the noise is unknown)";
    return rise;
  }
  const double change = rise.worst.to_double();
  const double noise =
      std::hypot(baseline.interval->high - baseline.interval->low, now.interval->high - now.interval->low) / 2;
  rise.interval = Range{change - noise, change + noise};
  rise.within_noise = std::abs(change) <= noise;
  rise.remark += fmt::format("{} the noise of ±{:.4f})", *rise.within_noise ? "within" : "beyond", noise);
  return rise;
}

Gauge dropped_share(const GateInputs& inputs) {
  const ScanSummary& scan = inputs.measurement.score.scan;
  return certain(exact_share(scan.dropped_steps, scan.dropped_steps + scan.steps));
}

constexpr auto kGates = [] {
  using enum Gate::Limit;
  using enum Gate::Judges;
  using enum Gate::Needs;
  return std::to_array<Gate>({
      {"max-conflict-rate", "conflict rate", kShare, kConflicts, kNothing, conflict_rate,
       "Run lpcheck explain --trace for the steps and neurons at fault. If the conflicts are shallow, extract with "
       "--coverage 0.95."},
      {"max-pair-conflict-rate", "pair conflict rate", kShare, kConflicts, kNothing, pair_conflict_rate,
       "Run lpcheck metrics for the neurons at fault. If the weights have changed, extract again."},
      {"min-path-accuracy", "path accuracy", kShare, kRules, kStates, path_accuracy,
       "Run lpcheck metrics for the rules with a low precision. If the weights have changed, extract again."},
      {"min-containment", "containment", kShare, kRules, kStates, contained_share,
       "Run lpcheck monitor for the steps and bounds at fault. If these episodes are sound, extract from more like "
       "them, or with a higher --coverage."},
      {"max-joint-share", "joint share", kShare, kRules, kStates, share_of_other_states,
       "Extract with --shape slabs, with a lower --coverage or from more episodes, or interpret another layer."},
      {"min-r2", "r2", kShare, kRules, kFit, explained_variance,
       "Extract with a greater --max-depth, a lower --ccp-alpha or --relative-alpha, or add the states that the policy "
       "reads."},
      {"min-informative", "number of informative neurons", kCount, kRules, kNothing, informative_count,
       "Extract with a lower --ccp-alpha or with --relative-alpha, or interpret another layer."},
      {"min-return", "mean return", kAny, kTraceAlone, kReturns, episode_return,
       "The policy itself does badly. Run lpcheck metrics --episodes for the episodes at fault."},
      {"max-increase", "rise in the conflict rate", kShare, kConflicts, kBaseline, rise_from_baseline,
       "Run lpcheck diff on the two programs. If the rise is within the noise, record more episodes."},
      {"max-dropped-share", "share of rows left out", kShare, kTraceAlone, kNothing, dropped_share,
       "Find out why the recording lacks values, and record again."},
  });
}();

/// Four digits, or as many as it takes to differ from the limit.
std::string beside_limit(double value, double limit) {
  int digits = std::abs(value) >= 1000 ? 6 : 4;
  while (digits < 17 && value != limit &&
         fmt::format("{:.{}g}", value, digits) == fmt::format("{:.{}g}", limit, digits))
    ++digits;
  return fmt::format("{:.{}g}", value, digits);
}

std::string advice_on(const Gate& gate, const GateInputs& inputs) {
  const Measurement& found = inputs.measurement;
  const bool is_calibrated = lpcheck::is_calibrated(inputs.program);
  if (gate.judges == Gate::Judges::kTraceAlone) return std::string(gate.advice);
  if (found.stale && !is_calibrated)
    return "Extract the program again from this policy: its responses no longer fit the rules.";
  if (found.saturated && gate.read == conflict_rate)
    return "This rate is saturated. Gate on --max-pair-conflict-rate, or extract with --conflict-rate 0.05.";
  if (promised_conflict_rate(inputs.program) && gate.read == conflict_rate)
    return "The weights, the inputs or the robot are not those of the calibration. If that is meant, extract again.";
  if (!promised_coverage(inputs.program) && (gate.read == contained_share || gate.read == share_of_other_states))
    return "These rules are not calibrated for containment. Extract with --coverage 0.95, and try --shape slabs.";
  return std::string(gate.advice);
}

GateResult evaluate_gate(const Gate& gate, double limit, const GateInputs& inputs) {
  const Gauge gauge = gate.read(inputs);
  const Rational bound = Rational::of_decimal(limit);
  const auto meets = [&](const Rational& value) { return gate.is_maximum() ? value <= bound : value >= bound; };
  const Status status = meets(gauge.worst) ? Status::kPass : meets(gauge.best) ? Status::kUndecided : Status::kFail;

  const char* met = gate.is_maximum() ? "at most" : "at least";
  const char* missed = gate.is_maximum() ? "above" : "below";
  std::string message = fmt::format("{} {} is {} {}{}", gate.measure, beside_limit(gauge.worst.to_double(), limit),
                                    status == Status::kPass ? met : missed, limit,
                                    status == Status::kUndecided ? " if the undecided steps conflict" : "");
  if (!gauge.within_noise && gauge.interval && gauge.interval->low < limit && limit < gauge.interval->high)
    message += " (the limit is inside the 95% interval, so other episodes may decide otherwise)";
  return {&gate,
          limit,
          {gauge.worst.to_double(), gauge.interval},
          status,
          message + gauge.remark,
          gauge.within_noise,
          status == Status::kFail ? std::optional(advice_on(gate, inputs)) : std::nullopt};
}

}  // namespace

std::span<const Gate> all_gates() { return kGates; }

void Gate::require_limit(double value) const {
  if (limit == Limit::kShare && (value < 0 || value > 1)) refuse("--{} is a share from 0 to 1, not {}", name, value);
  if (limit == Limit::kCount && (value < 0 || value != std::floor(value)))
    refuse("--{} is a count, not {}", name, value);
}

bool GateLimits::need(Gate::Needs needs) const {
  return std::ranges::any_of(*this, [&](const auto& entry) { return entry.first->needs == needs; });
}

bool GateLimits::judge(Gate::Judges judges) const {
  return std::ranges::any_of(*this, [&](const auto& entry) { return entry.first->judges == judges; });
}

bool GateLimits::has(std::string_view name) const {
  return std::ranges::any_of(*this, [&](const auto& entry) { return entry.first->name == name; });
}

std::vector<GateResult> evaluate_gates(const GateLimits& limits, const GateInputs& inputs) {
  std::vector<GateResult> results;
  for (const auto& [gate, limit] : limits) results.push_back(evaluate_gate(*gate, limit, inputs));
  return results;
}

}  // namespace lpcheck
