#include "solver/check/findings.hpp"

#include <algorithm>

#include "grammar/names.hpp"
#include "grammar/printer.hpp"
#include "lib/interpret/calibration.hpp"
#include "lib/support/error.hpp"
#include "lib/support/text.hpp"
#include "solver/programs/clause_text.hpp"

namespace lpcheck {
namespace {

/// Rules that hold every state would meet a gate on containment, and calibrated ones any gate on their conflicts or
/// accuracy.
bool rewards_wide_rules(const Program& program, const GateLimits& gates) {
  return gates.has("min-containment") || (promised_coverage(program) && gates.judge(Gate::Judges::kConflicts)) ||
         (is_calibrated(program) && gates.judge(Gate::Judges::kRules));
}

/// Why the gates would pass whatever the policy does, if they would.
std::optional<std::string> vacuity(const Program& program, const Measurement& found, const GateLimits& gates,
                                   bool can_conflict) {
  if (const std::size_t informative = found.informative_count();
      gates.judge(Gate::Judges::kConflicts) && informative < 2) {
    return fmt::format("{} of {} infers two or more rules, so a low conflict rate says nothing",
                       informative == 0 ? "none" : "only one", counted(program.neurons.size(), "neuron"));
  }
  if (gates.judge(Gate::Judges::kConflicts)) {
    if (!can_conflict) return "no rules of different neurons could ever conflict, so a low conflict rate says nothing";
    // A dead neuron has nothing to explain.
    const auto varying = static_cast<std::size_t>(
        std::ranges::count_if(found.score.neurons, [](const auto& neuron) { return neuron.lowest < neuron.highest; }));
    if (2 * found.informative_count() < varying) {
      return fmt::format(
          "only {} of the {} that vary infer two or more rules, so a low conflict rate says nothing of most",
          found.informative_count(), counted(varying, "neuron"));
    }
  }
  if (!rewards_wide_rules(program, gates) || !found.says_nothing()) return std::nullopt;
  return fmt::format(
      "the rules hold other steps' states ({:.4f}) about as often as their own ({:.4f}), so they say nothing",
      found.rates.joint_share.value.value_or(0), found.rates.containment.value.value_or(0));
}

}  // namespace

std::vector<Finding> findings_of(const Program& program, const std::vector<Partition>& partitions) {
  const ReadableThresholds readable(program);
  std::vector<Finding> findings;
  for (std::size_t n = 0; n < partitions.size(); ++n) {
    const Neuron& neuron = program.neurons[n];
    for (const auto& [rule, core] : partitions[n].unsatisfiable) {
      const bool says_false = neuron.rules[rule].formula.kind == Formula::Kind::kFalse;
      const std::string reason = core && !says_false ? ": " + describe(program, *core, readable) : "";
      findings.push_back({kUnsatisfiableFinding.name,
                          fmt::format("no state satisfies {}{}", print(program, {n, rule}), reason),
                          neuron.rules[rule].source.line,
                          neuron.name,
                          {neuron.rules[rule].label},
                          core});
    }
    for (const auto& [first, second, witness] : partitions[n].overlaps) {
      const std::string message = fmt::format("{} and {} both hold{}", print(program, {n, first}),
                                              print(program, {n, second}), witness ? " at " + print(*witness) : "");
      findings.push_back({kOverlapFinding.name,
                          message,
                          neuron.rules[second].source.line,
                          neuron.name,
                          {neuron.rules[first].label, neuron.rules[second].label},
                          std::nullopt,
                          witness});
    }
    if (const Answer& gap = partitions[n].gap; gap.verdict == Verdict::kSat) {
      findings.push_back({kGapFinding.name,
                          fmt::format("no rule of {} holds at {}", print_name(neuron.name), print(gap.witness)),
                          neuron.source.line,
                          neuron.name,
                          {},
                          std::nullopt,
                          gap.witness});
    }
  }
  return findings;
}

bool is_looked_for(const FindingKind& kind, const Program& program, const GateLimits& gates) {
  if (kind.name == kOverlapFinding.name || kind.name == kGapFinding.name) return !is_calibrated(program);
  if (kind.name == kCollapsedFinding.name) return promised_conflict_rate(program).has_value();
  if (kind.name == kVacuousFinding.name)
    return gates.judge(Gate::Judges::kConflicts) || rewards_wide_rules(program, gates);
  if (kind.name == kUnusedResponsesFinding.name)
    return gates.judge(Gate::Judges::kConflicts) || gates.judge(Gate::Judges::kRules);
  return true;
}

std::vector<Finding> findings_of(const Program& program, const Measurement& measurement, const GateLimits& gates,
                                 bool can_conflict) {
  std::vector<Finding> findings;
  for (std::size_t n = 0; n < program.neurons.size(); ++n) {
    const auto& [steps, first_place] = measurement.score.neurons[n].uncovered;
    if (steps == 0) continue;
    const Neuron& neuron = program.neurons[n];
    findings.push_back({.kind = kUncoveredFinding.name,
                        .message = fmt::format("no \"when\" line of {} covers its response at {}, first at {}",
                                               print_name(neuron.name), counted(steps, "step"), first_place),
                        .line = neuron.source.line,
                        .neuron = neuron.name,
                        .steps = steps});
  }
  if (const auto& [steps, first_place] = measurement.score.out_of_domain; steps > 0) {
    const Core domain = domain_clauses(program);
    findings.push_back({.kind = kOutOfDomainFinding.name,
                        .message = fmt::format("the state is outside the domain at {}, first at {}",
                                               counted(steps, "step"), first_place),
                        .line = domain.front().line,
                        .steps = steps});
  }
  // No harmless run that was measured fell below 0.89.
  constexpr double kLeastRelativeSpread = 0.5;
  if (const double spread = measurement.relative_spread.value_or(1); spread < kLeastRelativeSpread) {
    findings.push_back(
        {kCollapsedFinding.name,
         fmt::format(
             "the median neuron varies only {:.2f} times as much as in the calibration, so few conflicts mean nothing",
             spread)});
  }
  if (const auto reason = vacuity(program, measurement, gates, can_conflict))
    findings.push_back({kVacuousFinding.name, *reason});
  if (const UnusedResponses& unused = measurement.unused;
      is_looked_for(kUnusedResponsesFinding, program, gates) && unused.any() && !unused.intended) {
    findings.push_back({kUnusedResponsesFinding.name,
                        unused.text() + "; is its file cut short? If that is meant, add --allow unused-responses"});
  }
  return findings;
}

std::vector<std::string> parse_finding_kinds(const std::vector<std::string>& lists) {
  std::vector<std::string> known;
  known.reserve(kFindingKinds.size());
  for (const FindingKind& kind : kFindingKinds) known.emplace_back(kind.name);
  std::vector<std::string> kinds;
  for (std::string kind : split_list(join(lists, ","))) {
    std::ranges::replace(kind, '_', '-');
    if (kind.empty()) continue;
    if (std::ranges::count(known, kind) == 0) {
      refuse("--allow: unknown kind {}{} (the kinds are {})", quote(kind), suggestion(kind, known), join(known, ", "));
    }
    kinds.push_back(kind);
  }
  return kinds;
}

}  // namespace lpcheck
