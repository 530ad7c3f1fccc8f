#include "solver/check/measure.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "grammar/names.hpp"
#include "grammar/printer.hpp"
#include "lib/interpret/calibration.hpp"
#include "lib/interpret/state_statistics.hpp"
#include "lib/support/text.hpp"

namespace lpcheck {
namespace {

/// On the trace or, if that has no states, as a calibrated program has stored it.
std::optional<double> spread_of_sum(const Program& program, const Linear& sum, const Score& score) {
  if (score.has_states) return spread_of(sum, score.sample);
  if (sum.terms.size() != 1) return std::nullopt;
  return StateStatistics(program).spread(sum.terms.front().variable);
}

std::optional<double> depth_of(const Program& program, const Core& core, const Score& score) {
  const auto is_atom = [](const Clause& clause) { return clause.predicate.kind == Formula::Kind::kAtom; };
  if (core.size() != 2 || !std::ranges::all_of(core, is_atom)) return std::nullopt;
  const Atom first = core[0].predicate.atom.normalised();
  const Atom second = core[1].predicate.atom.normalised();
  if (first.left != second.left) return std::nullopt;
  const double gap = (first.right.constant - second.right.constant).abs().to_double();
  if (gap == 0) return 0;
  const std::optional<double> spread = spread_of_sum(program, first.left, score);
  return spread && *spread > 0 ? std::optional(gap / *spread) : std::nullopt;
}

std::vector<Conflict> commonest_conflicts(RuleJudge& judge, const Score& score, std::size_t count) {
  std::vector<const std::pair<const RuleSet, ConflictTally>*> ranked;
  ranked.reserve(score.conflicts.size());
  for (const auto& entry : score.conflicts) ranked.push_back(&entry);
  std::ranges::stable_sort(ranked, std::greater(), [](const auto* entry) { return entry->second.steps; });
  ranked.resize(std::min(count, ranked.size()));
  std::vector<Conflict> conflicts;
  for (const auto* entry : ranked) {
    Conflict& conflict = conflicts.emplace_back(Conflict{{}, judge.clashing_predicates(entry->first), entry->second});
    for (const RuleNumber rule : entry->first) conflict.rules.push_back(judge.refs()[rule]);
    if (conflict.core) conflict.depth = depth_of(judge.program(), *conflict.core, score);
  }
  return conflicts;
}

void add_calibration_notes(double coverage, Measurement& found) {
  const Estimate& containment = found.rates.containment;
  if (!found.score.has_states) {
    found.notes.emplace_back(
        "Calibrated rules seldom conflict, even under a fault. Add the states to the trace to test what they promise.");
  } else if (containment.interval && containment.interval->high < coverage) {
    found.notes.push_back(
        fmt::format("Containment is below the promised {}. If it is far below, these episodes differ from those that "
                    "calibrated the rules, and lpcheck monitor shows where.",
                    coverage));
  }
  if (found.says_nothing())
    found.notes.emplace_back(
        "The rules say next to nothing: they hold other steps' states about as often as their own.");
}

void check_neurons(const Program& program, double promised_rate, Measurement& found) {
  std::vector<double> spreads;
  std::span<const RuleTally> tallies = found.score.rules;
  for (const Neuron& neuron : program.neurons) {
    std::vector<std::uint64_t> counts;
    for (const RuleTally& rule : tallies.first(neuron.rules.size())) counts.push_back(rule.inferred);
    tallies = tallies.subspan(counts.size());
    const double healthy = meta_number(neuron.meta, kBandSpreadKey).value_or(0).to_double();
    if (healthy > 0) spreads.push_back(band_spread(counts) / healthy);
  }
  std::ranges::sort(spreads);
  if (!spreads.empty()) found.relative_spread = spreads[spreads.size() / 2];
  if (!(found.rates.conflict_rate.value > promised_rate) || found.score.sample.steps.empty()) return;
  std::vector<std::vector<double>> responses(program.neurons.size());
  for (const SampledSteps::Step& step : found.score.sample.steps) {
    for (std::size_t n = 0; n < responses.size(); ++n) responses[n].push_back(step.values[n]);
  }
  found.at_fault = neuron_at_fault(program, responses);
  if (!found.at_fault) return;
  found.notes.push_back(fmt::format(
      "{} is the likely cause: it disagrees with the other neurons {:.0f} times as much as in the calibration.",
      print_name(program.neurons[found.at_fault->neuron].name), found.at_fault->ratio));
}

void add_notes(Analysis& analysis, Measurement& found) {
  const Score& score = found.score;
  if (const auto coverage = promised_coverage(analysis.program())) {
    add_calibration_notes(*coverage, found);
  } else if (const auto rate = promised_conflict_rate(analysis.program())) {
    check_neurons(analysis.program(), *rate, found);
  } else if (found.saturated) {
    found.notes.push_back(
        fmt::format("The conflict rate is saturated: among {}, some two disagree at most steps even in a sound policy. "
                    "Go by the pair conflict rate ({:.4f}), or extract with --conflict-rate 0.05.",
                    counted(score.neurons.size(), "neuron"), found.rates.pair_conflict_rate.value.value_or(0)));
  } else if (found.stale) {
    found.notes.emplace_back(
        "The responses no longer fit these programs. They probably come from other weights: extract the programs again "
        "from this policy.");
  } else if (const auto set_point = find_set_point(score)) {
    const std::string rule = print(analysis.program(), analysis.judge().refs()[set_point->rule]);
    found.notes.push_back(
        fmt::format("{:.0f}% of steps lie in {}, where the conflict rate is {:.2f}; elsewhere it is {:.2f}. To gate "
                    "the rest, add --where 'not {}'.",
                    100 * set_point->share, rule, set_point->rate_inside, set_point->rate_outside, rule));
  }
  found.notes.insert(found.notes.end(), score.scan.notes.begin(), score.scan.notes.end());
  if (const ScanSummary& scan = score.scan; scan.dropped_rows > 0) {
    const std::string empty =
        fmt::format(", of which {} wholly empty, first at {}", with_commas(scan.empty_rows), scan.first_empty_row);
    found.notes.push_back(fmt::format("Left out for a missing value: {}{}.", counted(scan.dropped_rows, "row"),
                                      scan.empty_rows > 0 ? empty : ""));
  }
  if (found.unused.any())
    found.notes.push_back(fmt::format("Only part of the layer is measured: {}.", found.unused.text()));
  if (!score.unchecked_variables.empty()) {
    found.notes.push_back(fmt::format("The trace has no column for {}, so that part of the domain was not checked.",
                                      abridge(score.unchecked_variables)));
  }
}

/// A trace of responses alone is usual. One that lacks only some states has more likely misspelt them.
void note_missing_states(const Program& program, const Trace& trace, Measurement& found) {
  std::vector<std::string> missing = program.used_variables();
  const std::size_t present = std::erase_if(missing, [&](const std::string& name) { return trace.has(name); });
  if (present == 0 || missing.empty()) return;
  found.notes.push_back(
      fmt::format("The trace has no column for {}, so path accuracy, containment and joint share are not measured.",
                  abridge(missing)));
}

}  // namespace

std::size_t Measurement::informative_count() const {
  return static_cast<std::size_t>(std::ranges::count(informative, true));
}

std::size_t Measurement::never_inferred_count() const {
  return static_cast<std::size_t>(std::ranges::count(score.rules, 0, &RuleTally::inferred));
}

bool Measurement::says_nothing() const {
  constexpr double kMostOfContainment = 0.9;
  return rates.joint_share.value.value_or(0) > kMostOfContainment * rates.containment.value.value_or(0) &&
         rates.joint_share.value > 0.5;
}

Measurement measure(Analysis& analysis, const FilteredTrace& opened, const MeasureOptions& options) {
  using Depth = MeasureOptions::Depth;
  const Program& program = analysis.program();
  require_interpreter(program, analysis.file().name);
  if (options.depth != Depth::kRates) opened.trace.require(program.used_variables());

  Measurement found{opened.trace.name(), opened.where,
                    opened.shards ? opened.shards->score(analysis.file(), analysis.options(), options.returns)
                                  : score_trace(program, opened.trace, analysis.judge(), options.returns)};
  found.rates = rates_of(found.score, options.seed);
  if (found.score.has_states) found.rates.joint_share.value = joint_share(program, found.score.sample);
  const bool is_calibrated = lpcheck::is_calibrated(program);
  if (options.depth != Depth::kRates && !is_calibrated) {
    const FitPlan plan = FitPlan::of(program, found.score, options.depth == Depth::kAll);
    const FitSums sums =
        opened.shards ? opened.shards->sum_fit(analysis.file(), plan) : sum_fit(program, opened.trace, plan);
    if (sums.steps != found.score.total.steps) refuse_changed_trace(found.trace_name);
    found.fit = measure_fit(program, sums, options.seed);
  }
  found.informative = informative_neurons(program, found.score);
  found.commonest = commonest_conflicts(analysis.judge(), found.score, options.commonest);
  found.stale = !promised_conflict_rate(program) && looks_stale(program, found.score, analysis.judge().pairs());
  found.saturated = !is_calibrated && !found.stale && is_saturated(found.score);
  found.unused = UnusedResponses::of(program, opened.trace.columns());
  found.has_steps = opened.trace.has(kStepColumn);
  add_notes(analysis, found);
  note_missing_states(program, opened.trace, found);
  if (options.returns && opened.trace.has(kRewardColumn) && !found.score.scan.no_returns.empty()) {
    found.notes.push_back(fmt::format("The return is undefined: {}.", found.score.scan.no_returns));
  }
  return found;
}

MetricsResult metrics(const ProgramFile& file, const FilteredTrace& trace, const SolverOptions& solver,
                      std::uint64_t seed) {
  Analysis analysis(file, solver);
  const MeasureOptions options{.depth = MeasureOptions::Depth::kAll, .returns = true, .commonest = 0, .seed = seed};
  return {file, measure(analysis, trace, options)};
}

}  // namespace lpcheck
