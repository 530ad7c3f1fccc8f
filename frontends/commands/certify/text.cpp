#include <fmt/format.h>

#include <algorithm>

#include "frontends/commands/certify/output.hpp"
#include "frontends/report/history.hpp"
#include "frontends/report/layout.hpp"
#include "frontends/report/phrases.hpp"
#include "frontends/report/scope.hpp"
#include "frontends/workflows/reachable_conflicts.hpp"
#include "grammar/names.hpp"
#include "grammar/printer.hpp"
#include "lib/logic/rounding.hpp"
#include "lib/support/numbers.hpp"
#include "lib/support/text.hpp"

namespace lpcheck {
namespace {

constexpr std::size_t kMostNeuronsShown = 16;
constexpr std::size_t kNeuronsShownOfMore = 2;
/// A longer state would fill the screen if it stood beside each pair.
constexpr std::size_t kMostStatesOfPair = 8;

std::string witness_when(const recurrent::History& history) {
  return history.empty() ? "" : ", " + last_step_text(history);
}

std::string volume_text(const CertifyResult& result) {
  TextTable table("ll");
  table.add(
      {"proved", result.volume ? bracket_text(*result.volume) : "undefined: the domain has no volume in the box"});
  if (result.samples > 0) {
    table.add({"sampled", fmt::format("{} of {} (an estimate, not a proof)",
                                      percent(share_of(result.conflicting_samples, result.samples)),
                                      counted(result.samples, "random state"))});
  }
  const std::optional<bool> free = result.conflict_free();
  table.add({"any state", !free   ? "unknown: none was found to conflict, and that is not proved"
                          : *free ? "proved: no state conflicts"
                          : result.conflict.verdict != Verdict::kSat
                              ? "some conflict"
                              : "conflicts at " + print(result.conflict.witness) +
                                    witness_when(result.histories.conflict) +
                                    (result.conflict_recorded_at ? " (" + *result.conflict_recorded_at + ")" : "")});
  return fmt::format("\nShare of the box in which the inferred rules conflict{}\n{}",
                     result.scope.memory ? " after some history" : "", table.text());
}

std::string clashes_text(const CertifyResult& result, std::size_t most) {
  if (result.clashes.empty()) return "";
  const Program& program = result.file.program;
  const std::vector<RuleRef> refs = program.rule_refs();
  TextTable table("ll");
  for (const RuleInference* clash : result.leading_clashes(most)) {
    std::vector<RuleRef> named;
    for (const RuleNumber rule : clash->rules) named.push_back(refs[rule]);
    const auto history = result.histories.clashes.find(clash->rules);
    const std::string when = history == result.histories.clashes.end() ? "" : witness_when(*history->second);
    std::string verdict = clash->verdict == Verdict::kUnsat ? "never inferred (proved)" : "unknown";
    if (const auto& state = clash->witness)
      verdict = "inferred at " +
                (state->size() > kMostStatesOfPair ? "a state that --format json gives" : print(*state)) + when;
    table.add({rule_list(program, named), verdict});
  }
  const auto count = [&](Verdict verdict) {
    return with_commas(
        static_cast<std::uint64_t>(std::ranges::count(result.clashes, verdict, &RuleInference::verdict)));
  };
  const std::size_t hidden = result.clashes.size() - std::min(most, result.clashes.size());
  return fmt::format("\nRules that exclude each other: {} inferred together, {} never, {} unknown\n{}{}",
                     count(Verdict::kSat), count(Verdict::kUnsat), count(Verdict::kUnknown), table.text(),
                     hidden > 0 ? fmt::format("  and {} more (see --top)\n", with_commas(hidden)) : "");
}

std::string bounds_text(const CertifyResult& result) {
  const Program& program = result.file.program;
  const ReadableThresholds readable(program);
  TextTable responses("lll");
  TextTable preimages("ll");
  const std::size_t shown = result.bounds.size() > kMostNeuronsShown ? kNeuronsShownOfMore : result.bounds.size();
  for (std::size_t n = 0; n < shown; ++n) {
    const Neuron& neuron = program.neurons[n];
    for (std::size_t r = 0; r < neuron.rules.size(); ++r) {
      const std::optional<Interval>& range = result.bounds[n].responses[r];
      responses.add(
          {print(program, {n, r}), range ? print(*range) : "no such state", print(readable(neuron.rules[r].formula))});
    }
    for (std::size_t w = 0; w < neuron.whens.size(); ++w) {
      const std::optional<Box>& box = result.bounds[n].preimages[w];
      const Formula bounds = box ? box->to_formula(result.scope.states, result.scope.box) : constant(false);
      preimages.add({fmt::format("{} in {}", print_name(neuron.name), print(neuron.whens[w].response)),
                     !box                                  ? "no state"
                     : bounds.kind == Formula::Kind::kTrue ? "anywhere in the box"
                                                           : print(bounds)});
    }
  }
  const std::size_t hidden = result.bounds.size() - shown;
  return fmt::format(
      "\nProved bounds on the response where a rule holds\n{}\nProved bounds on the state, given the response\n{}{}",
      responses.text(), preimages.text(),
      hidden > 0 ? fmt::format("  and {} more, which --format json lists\n", counted(hidden, "neuron")) : "");
}

std::string conclusion_of(const CertifyResult& result) {
  const auto unallowed = static_cast<std::size_t>(std::ranges::count(result.findings, false, &Finding::allowed));
  if (result.limit && result.gate == Status::kFail)
    return fmt::format("the share of conflicts is proved to be above {}", *result.limit);
  if (unallowed > 0) return counted(unallowed, "finding") + " (--allow demotes a kind to a note)";
  if (!result.open_questions.empty()) return "it is not known " + result.open_questions.front() + " (raise --timeout)";
  if (!result.limit) {
    return result.gap_reached
               ? "the bracket is as narrow as was asked; --max-conflict-volume sets a limit on it"
               : fmt::format("the bracket holds, but is wider than {} (raise --timeout or --gap, or narrow --box)",
                             result.gap.value_or(0));
  }
  if (!result.share_is_at_most(*result.limit) && result.is_left_to_rounding())
    return "no pair of rules conflicts in real arithmetic, but one may once a runtime rounds (allow a share above 0, "
           "or "
           "give --arithmetic real)";
  return fmt::format(
      fmt::runtime(result.share_is_at_most(*result.limit).value_or(false)
                       ? "the share of conflicts is proved to be at most {}"
                       : "the share of conflicts may be on either side of {} (raise --timeout, or narrow --box)"),
      *result.limit);
}

}  // namespace

std::string to_text(const CertifyResult& result, std::optional<std::size_t> pairs) {
  std::string text = program_heading(result.file) + '\n' + scope_text(result.scope) + volume_text(result) +
                     (result.reachable ? reachable_conflicts_text : clashes_text)(result, pairs.value_or(kPairsShown)) +
                     bounds_text(result);
  for (const Finding& finding : result.findings) {
    text += fmt::format("\n{}: {}{}: {}\n", place_of(result.file, finding.line), finding.kind,
                        finding.allowed ? " (allowed)" : "", finding.message);
  }
  return text + scope_notes(result.scope);
}

std::string verdict_sentence(const CertifyResult& result) {
  const bool is_limited = result.scope.memory && result.scope.memory->history;
  return conclusion_of(result) + (is_limited ? history_caveat(result.scope) : "") + extent_caveat(result.scope);
}

}  // namespace lpcheck
