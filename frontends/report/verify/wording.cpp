#include "frontends/report/verify/wording.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <functional>

#include "frontends/report/history.hpp"
#include "frontends/report/layout.hpp"
#include "frontends/report/scope.hpp"
#include "frontends/report/verify/closed_loop.hpp"
#include "frontends/report/verify/recurrent.hpp"
#include "grammar/names.hpp"
#include "grammar/printer.hpp"
#include "lib/support/numbers.hpp"
#include "lib/support/text.hpp"

namespace lpcheck {
namespace {

constexpr std::size_t kMostStatesShown = 8;

std::string listed_states(const std::vector<std::string>& parts, bool verbose) {
  return verbose ? join(parts, ", ") : abridge(parts, kMostStatesShown);
}

/// Those of the premise, and of the parts of the conclusion that fail at the witness: a vector has many that do not.
std::vector<std::string> names_at_fault(const RequirementResult& requirement) {
  const Counterexample& witness = requirement.witness.value();
  Point values = witness.state;
  for (const auto& [name, value] : witness.outputs) {
    if (std::isfinite(value)) values[name] = Rational::of_binary(value);
  }
  const auto is_known = [&](const std::string& name) { return values.contains(name); };
  std::vector<std::string> names = variables(requirement.claim.premise);
  for (const Formula& part : conjuncts(flattened(requirement.claim.conclusion.value_or(constant(true))))) {
    if (!std::ranges::all_of(variables(part), is_known) || !holds(part, values)) add_variables(part, names);
  }
  return names;
}

/// Where not all can be shown, those at fault come first.
template <typename Items, typename NameOf = std::identity>
Items in_order_shown(Items items, const RequirementResult& requirement, NameOf name_of = {}) {
  if (items.size() <= kMostStatesShown) return items;
  const std::vector<std::string> first = names_at_fault(requirement);
  std::ranges::stable_partition(
      items, [&](const std::string& name) { return std::ranges::count(first, name) > 0; }, name_of);
  return items;
}

std::vector<std::string> state_parts(const VerifyResult& result, const RequirementResult& requirement,
                                     const Point& state) {
  std::vector<std::string> parts;
  for (const std::string& name : in_order_shown(result.states, requirement)) {
    if (state.contains(name)) parts.push_back(print_name(name) + "=" + state.at(name).to_string());
  }
  return parts;
}

/// A twin's value is written without the quotes that a dot would otherwise need.
std::string output_name(const RequirementResult& requirement, const std::string& name) {
  for (const auto& [twin, state] : requirement.twin_states) {
    if (name.starts_with(twin + '.')) return print_name(twin) + '.' + print_name(name.substr(twin.size() + 1));
  }
  return print_name(name);
}

std::string origin_text(const WitnessOrigin& origin) {
  if (origin.kind == WitnessOrigin::Kind::kRecorded) return "it is a recorded state";
  if (std::isinf(origin.distance)) return "far from any recorded state: it changes a state that is constant in the log";
  return fmt::format(
      fmt::runtime(origin.kind == WitnessOrigin::Kind::kNear
                       ? "near a recorded state: within {1:.2g} standard deviations of {0}"
                       : "far from any recorded state: the nearest, {}, is {:.2g} standard deviations away"),
      origin.place, origin.distance);
}

std::string near_text(const Neighbourhood& near, const std::string& states) {
  return near.radius == 0 ? "at " + states
                          : fmt::format("within {} standard deviations of {}", near.radius.to_string(), states);
}

std::string near_share_text(const RequirementResult& requirement) {
  const NearProof& proof = requirement.near_proof.value();
  return fmt::format("proved {} ({})",
                     near_text(requirement.near.value(), fmt::format("{} of the {}", with_commas(proof.proved),
                                                                     counted(proof.states, "recorded state"))),
                     share_at_least(proof.share()));
}

std::string witness_text(const VerifyResult& result, const RequirementResult& requirement, bool verbose) {
  const Counterexample& witness = requirement.witness.value();
  const std::vector<std::string> states = state_parts(result, requirement, witness.state);
  std::vector<std::string> outputs;
  for (const auto& [name, value] : in_order_shown(witness.outputs, requirement, &std::pair<std::string, double>::first))
    outputs.push_back(fmt::format("{}={:.6g}", output_name(requirement, name), value));
  return listed_states(states, verbose) + (states.empty() || outputs.empty() ? "" : " gives ") +
         listed_states(outputs, verbose) + (witness.recorded_at ? " (" + *witness.recorded_at + ")" : "");
}

void add_witness_lines(const VerifyResult& result, const RequirementResult& requirement, bool verbose,
                       std::vector<LabelledLine>& lines) {
  lines.push_back({"fails at", witness_text(result, requirement, verbose)});
  if (requirement.origin) lines.push_back({"", origin_text(*requirement.origin)});
  for (const auto& [twin, state] : requirement.twin_states) {
    lines.push_back({"twin", fmt::format("{} is at {}", print_name(twin),
                                         listed_states(state_parts(result, requirement, state), verbose))});
  }
}

/// Only the bounds that `whole` lacks.
std::string part_text(const std::vector<std::string>& states, const Box& part, const Box& whole, bool verbose) {
  constexpr std::size_t kMostBoundsShown = 6;
  std::vector<std::string> bounds;
  for (const std::string& name : states) {
    const Formula bound = part.to_formula({&name, 1}, whole);
    if (bound != constant(true)) bounds.push_back(print(bound));
  }
  if (bounds.empty()) return "all of the premise's box";
  if (!verbose && bounds.size() > kMostBoundsShown) {
    bounds[kMostBoundsShown - 1] = "bounds on " + counted(bounds.size() - (kMostBoundsShown - 1), "more state");
    bounds.resize(kMostBoundsShown);
  }
  return join(bounds, " and ");
}

void add_region_lines(const VerifyResult& result, const FailingRegion& region, bool verbose,
                      std::vector<LabelledLine>& lines) {
  for (const FailingBox& part : region.boxes) {
    const std::string evidence =
        part.is_proved ? "proved to fail throughout"
                       : fmt::format("only sampled: {} fail", percent(share_of(part.failing_samples, part.samples)));
    lines.push_back({&part == region.boxes.data() ? "fails in" : "",
                     fmt::format("{} ({})", part_text(result.states, part.box, region.whole, verbose), evidence)});
  }
  const auto failing = static_cast<std::size_t>(std::ranges::count_if(region.samples, &SampledState::fails));
  std::string text = fmt::format("{} of {} random states within the premise's bounds fail",
                                 failing == 0 ? "none" : percent(share_of(failing, region.samples.size())),
                                 with_commas(region.samples.size()));
  if (region.boxes.empty()) {
    text += "; no box was found in which most do";
  } else if (failing > 0) {
    text += fmt::format("; the {} {} of those", region.boxes.size() == 1 ? "box holds" : "boxes hold",
                        percent(share_of(region.held_samples, failing)));
  }
  lines.push_back({"sampled", text});
}

std::string radius_at_least(double radius) {
  if (!(radius > 0)) return "0";
  const Rational exact = Rational::of_decimal(radius);
  const Rational step = Rational::power_of_ten(exact.decimal_exponent() - 1);
  return ((exact / step).floor() * step).to_string();
}

Box premise_box(const RequirementResult& requirement) {
  Box whole = requirement.box;
  whole.intersect(Box::implied_by(requirement.claim.premise));
  return whole;
}

void add_open_lines(const VerifyResult& result, const RequirementResult& requirement, bool verbose,
                    std::vector<LabelledLine>& lines) {
  constexpr std::size_t kMostOpenBoxesShown = 8;
  const std::vector<IntervalBox>& open = requirement.partial.value().open_boxes;
  const std::size_t shown = verbose ? open.size() : std::min(open.size(), kMostOpenBoxesShown);
  for (std::size_t b = 0; b < shown; ++b) {
    lines.push_back({b == 0 ? "open in" : "", part_text(result.states, decimal_box(result, requirement, open[b]),
                                                        premise_box(requirement), verbose)});
  }
  if (shown < open.size()) lines.push_back({"", fmt::format("and {} more", open.size() - shown)});
}

std::string local_text(const LocalProof& local) {
  if (!(local.median_radius > 0)) return "nothing is proved around most of the recorded states either";
  return fmt::format(
      "proved within {} standard deviations, in every state, of {} of the {} that meet the premise, and within {} of "
      "half of those. This is no proof of the box",
      radius_at_least(local.least_radius), with_commas(local.centres), counted(local.recorded, "recorded state"),
      radius_at_least(local.median_radius));
}

std::string recorded_text(const RequirementResult& requirement) {
  const RecordedSteps& steps = requirement.recorded.value();
  std::string text = fmt::format(
      "{} at {} of the {} where the premise holds", steps.is_by_network ? "the network breaks it" : "broken",
      steps.breaking == 0 ? "none" : with_commas(steps.breaking), counted(steps.meeting, "step"));
  if (requirement.first_recorded_violation) text += ", first at " + *requirement.first_recorded_violation;
  if (steps.breaking_outside > 0)
    text += fmt::format("; {} outside the ranges or assumptions", with_commas(steps.breaking_outside));
  return text;
}

std::string trace_extent_caveat(const VerifyResult& result, std::vector<std::string> ranges_from_trace) {
  return extent_caveat({.states = result.states, .ranges_from_trace = std::move(ranges_from_trace)});
}

std::string refutation_reason(const VerifyResult& result, const RequirementResult& requirement) {
  if (requirement.history && !requirement.history->states.empty())
    return "the network breaks it " + last_step_text(requirement.history->states);
  if (result.scope && !requirement.is_refuted_by_trace_alone) return "the network breaks it";
  const RecordedSteps& steps = requirement.recorded.value();
  const std::string broken =
      fmt::format("{} break{} it", counted(steps.breaking, "recorded step"), steps.breaking == 1 ? "s" : "");
  return requirement.holds_in_box ? broken + ", although no state of the box does" : broken;
}

std::string near_reason(const RequirementResult& requirement) {
  const Neighbourhood& near = requirement.near.value();
  if (requirement.verdict == RequirementVerdict::kUnknown)
    return "no counterexample was found, and it is " + near_share_text(requirement);
  if (requirement.verdict == RequirementVerdict::kVacuous)
    return "the premise is not met " + near_text(near, "any recorded state");
  return "it holds " +
         near_text(near, "each of the " + counted(requirement.near_proof.value().states, "recorded state"));
}

std::string reason_apart_from_proof(const VerifyResult& result, const RequirementResult& requirement) {
  if (requirement.holds_of_any_policy) return "it holds whatever the policy does, so it could never fail";
  if (requirement.stop == Stop::kOpenAssumption) return "it holds only if the open assumptions are right";
  if (requirement.stop == Stop::kRealOnly) return rounding_reason(*result.binding(), requirement.provable);
  if (requirement.loop) return trajectory_reason(*result.loop_scope, requirement);
  if (requirement.near_proof && !requirement.witness && requirement.verdict != RequirementVerdict::kObserved)
    return near_reason(requirement);
  const std::string caveat =
      (result.scope ? history_caveat(*result.scope) : "") + trace_extent_caveat(result, requirement.ranges_from_trace);
  switch (requirement.verdict) {
    case RequirementVerdict::kProved: return "it holds throughout the box" + caveat;
    case RequirementVerdict::kRefuted: return refutation_reason(result, requirement);
    case RequirementVerdict::kVacuous:
      return result.scope ? "no state of the box meets the premise" + caveat : "no recorded step meets the premise";
    case RequirementVerdict::kObserved:
      return fmt::format("it holds at the {} where the premise does", counted(requirement.recorded->meeting, "step"));
    case RequirementVerdict::kUnknown: break;
  }
  if (!requirement.partial) return "neither proved nor refuted";
  return fmt::format("no counterexample was found, and it is proved for {} of the box{}",
                     share_at_least(requirement.partial->proved_share), caveat);
}

}  // namespace

std::string_view verdict_name(RequirementVerdict verdict) {
  switch (verdict) {
    case RequirementVerdict::kProved: return "proved";
    case RequirementVerdict::kRefuted: return "refuted";
    case RequirementVerdict::kVacuous: return "vacuous";
    case RequirementVerdict::kObserved: return "observed";
    case RequirementVerdict::kUnknown: break;
  }
  return "unknown";
}

std::string verdict_sentence(const VerifyResult& result) {
  using enum RequirementVerdict;
  const std::size_t total = result.requirements.size();
  std::vector<std::string> counts;
  for (const RequirementVerdict verdict : {kRefuted, kVacuous, kUnknown, kProved, kObserved}) {
    const auto count =
        static_cast<std::size_t>(std::ranges::count(result.requirements, verdict, &RequirementResult::verdict));
    if (count == 0) continue;
    const std::string how_many = count == total   ? counted(total, "requirement")
                                 : counts.empty() ? fmt::format("{} of {}", count, counted(total, "requirement"))
                                                  : std::to_string(count);
    counts.push_back(fmt::format("{} {}", how_many, verdict_name(verdict)));
  }
  const auto rejected =
      static_cast<std::size_t>(std::ranges::count_if(result.requirements, [](const RequirementResult& each) {
        return each.proof && each.proof->outcome == ProofReport::Outcome::kRejected;
      }));
  if (rejected > 0) counts.push_back(counted(rejected, "proof") + " rejected");
  if (!result.scope && result.trace_name)
    return join(counts, ", ") + "; checked on recorded steps, which proves nothing of other states";

  std::vector<std::string> from_trace = result.states;
  std::erase_if(from_trace, [&](const std::string& name) {
    return std::ranges::none_of(result.requirements, [&](const RequirementResult& each) {
      return each.verdict != kRefuted && std::ranges::count(each.ranges_from_trace, name) > 0;
    });
  });
  return join(counts, ", ") + trace_extent_caveat(result, from_trace);
}

std::string verdict_reason(const VerifyResult& result, const RequirementResult& requirement) {
  if (!requirement.proof) return reason_apart_from_proof(result, requirement);
  if (requirement.verdict == RequirementVerdict::kUnknown && requirement.stop != Stop::kOpenAssumption)
    return requirement.proof->phrase();
  return reason_apart_from_proof(result, requirement) + "; " + requirement.proof->phrase();
}

std::vector<LabelledLine> requirement_details(const VerifyResult& result, const RequirementResult& requirement,
                                              bool verbose) {
  if (requirement.stop == Stop::kRealOnly)
    return {{"next", "leave the conclusion a margin, clip the action in the model, or give --arithmetic real"}};
  if (requirement.loop) return trajectory_details(*result.loop_scope, requirement, verbose);
  if (requirement.stop == Stop::kOpenAssumption) return {};
  std::vector<LabelledLine> lines;
  if (result.scope && common_box(result) == nullptr && !requirement.near)
    lines.push_back({"box", ranges_text(result.states, requirement.box, verbose)});
  if (requirement.witness) add_witness_lines(result, requirement, verbose, lines);
  if (requirement.near_proof && requirement.witness) lines.push_back({"elsewhere", near_share_text(requirement)});
  if (requirement.near_proof && requirement.near_proof->open_at)
    lines.push_back({"open near", *requirement.near_proof->open_at});
  if (requirement.history) add_history_lines(result, requirement, verbose, lines);
  if (requirement.region) add_region_lines(result, *requirement.region, verbose, lines);
  if (const std::optional<Enclosure>& volume = requirement.violated_volume) {
    lines.push_back(
        {"volume", fmt::format("proved to fail in {} of the premise{}", bracket_text(*volume),
                               volume->width() <= result.gap.value_or(1) ? "" : "; --gap was not reached")});
  }
  if (requirement.recorded) {
    lines.push_back({"trace", recorded_text(requirement)});
  } else if (requirement.first_recorded_violation) {
    lines.push_back({"trace", "the network breaks it at the state of " + *requirement.first_recorded_violation});
  }
  if (requirement.holds_in_box) {
    lines.push_back(
        {"next", requirement.recorded->breaking_outside > 0
                     ? "the robot leaves the box; widen it, or leave those steps out with --where"
                     : "the recorded values are rounded, clipped or noisy; leave the requirement a margin"});
  }
  if (requirement.partial) add_open_lines(result, requirement, verbose, lines);
  if (requirement.local) lines.push_back({"near the trace", local_text(*requirement.local)});
  if (requirement.verdict != RequirementVerdict::kUnknown) return lines;
  if (requirement.proof)
    lines.push_back({"next", "decide it afresh, without --check-proofs"});
  else if (requirement.history)
    lines.push_back({"next", "give --history, narrow the ranges, raise --timeout, or state it of a closed loop"});
  else
    lines.push_back({"next", requirement.stop == Stop::kTimeout
                                 ? (requirement.near ? "raise --timeout, or lower the radius"
                                                     : "raise --timeout, or narrow the premise")
                                 : "it may be too tight for rounding to settle; leave the conclusion a margin"});
  return lines;
}

const Box* common_box(const VerifyResult& result) {
  const Box* common = nullptr;
  for (const RequirementResult& requirement : result.requirements) {
    if (requirement.loop || requirement.near) continue;
    if (common != nullptr && requirement.box != *common) return nullptr;
    common = &requirement.box;
  }
  return common;
}

std::string ranges_text(const std::vector<std::string>& states, const Box& box, bool verbose) {
  constexpr std::size_t kMostRangesShown = 5;
  std::vector<std::string> sides;
  for (const std::string& name : states) sides.push_back(print_name(name) + " in " + print(box.side(name)));
  return verbose ? join(sides, ", ") : abridge(sides, kMostRangesShown);
}

Box decimal_box(const VerifyResult& result, const RequirementResult& requirement, const IntervalBox& box) {
  Box decimal = premise_box(requirement);
  for (std::size_t s = 0; s < box.size(); ++s) decimal.intersect(result.states[s], decimals_around(box[s]));
  return decimal;
}

std::vector<std::string> verify_notes(const VerifyResult& result) {
  std::vector<std::string> notes = result.scan.notes;
  if (result.scan.dropped_rows > 0)
    notes.push_back(counted(result.scan.dropped_rows, "row") +
                    " of the trace had a missing value, and went unchecked.");
  if (result.scope) std::ranges::copy(result.scope->notes, std::back_inserter(notes));
  if (result.loop_scope && result.trace_name)
    notes.emplace_back("Requirements about trajectories are not checked on the trace.");
  if (result.binding() != nullptr) notes.push_back(arithmetic_note(*result.binding()));
  return notes;
}

}  // namespace lpcheck
