#include <fmt/format.h>

#include "frontends/report/loop_scope.hpp"
#include "frontends/report/verify/closed_loop.hpp"
#include "grammar/names.hpp"
#include "grammar/printer.hpp"
#include "lib/support/text.hpp"

namespace lpcheck {
namespace {

std::string window_text(const LoopScope& scope, const reach::Property& property) {
  const std::string from = time_text(scope, property.from.to_double());
  if (!property.to) return property.from == 0 ? "for ever" : fmt::format("from {} on, for ever", from);
  const std::string to = time_text(scope, property.to->to_double());
  if (property.from == *property.to) return "at " + to;
  return property.from == 0 ? "up to " + to : fmt::format("from {} to {}", from, to);
}

std::string obstacle_text(reach::Ending obstacle) {
  switch (obstacle) {
    case reach::Ending::kUndecided: return "the reachable sets are too wide to settle the formula";
    case reach::Ending::kBlownUp: return "the reachable sets blow up";
    case reach::Ending::kUndefined:
      return "a value may be undefined, as after a division by zero or the root or logarithm of a negative number";
    case reach::Ending::kTooManyBranches: return "the discrete actions part the reachable sets into too many branches";
    case reach::Ending::kOutOfPeriods: return "the reachable sets neither meet their goal nor settle in an invariant";
    case reach::Ending::kHolds:
    case reach::Ending::kStopped: break;
  }
  return "the first set was still being followed";
}

std::string advice(const RequirementResult& requirement) {
  const LoopResult& found = *requirement.loop;
  if (requirement.stop == Stop::kInterrupted) return "it was interrupted; run it again for longer";
  if (found.decision.obstacle == reach::Ending::kUndefined)
    return "keep each divisor away from zero, as with max(x, 0.001)";
  if (!found.claim->loop.plant.noises.empty()) return "narrow the noise, which is never split, or shorten the window";
  if (requirement.stop == Stop::kTimeout) return "raise --timeout, narrow the start or shorten the window";
  return found.claim->property.to
             ? "even a single start was not settled; leave the formula a margin, or shorten the window"
             : "even a single start was not settled; leave the formula a margin, or give a window";
}

void add_counterexample_lines(const LoopScope& scope, const LoopResult& found, bool verbose,
                              std::vector<LabelledLine>& lines) {
  constexpr std::size_t kMostValues = 12;
  const auto listed = [&](const std::vector<std::string>& parts) {
    return verbose ? join(parts, ", ") : abridge(parts, kMostValues);
  };
  const reach::Counterexample& counterexample = *found.decision.counterexample;
  const reach::Property& property = found.claim->property;
  std::vector<std::string> start;
  for (const std::string& name : scope.states)
    start.push_back(print_name(name) + "=" + counterexample.start.at(name).to_string());
  lines.push_back({"start", listed(start)});
  for (std::size_t n = 0; n < scope.noises.size(); ++n) {
    std::vector<std::string> values;
    for (const std::vector<Rational>& period : counterexample.noise) values.push_back(period[n].to_string());
    const bool is_constant = std::ranges::count(values, values.front()) == std::ssize(values);
    lines.push_back(
        {n == 0 ? "noise" : "", fmt::format("{}={}", print_name(scope.noises[n]),
                                            is_constant ? values.front() + " throughout" : abridge(values, 6))});
  }
  const reach::Moment& last = counterexample.trajectory.back();
  const std::vector<std::string> named = variables(found.claim->over_shown);
  std::vector<std::string> values;
  for (std::size_t i = 0; i < property.shown.size(); ++i) {
    if (verbose || std::ranges::count(named, property.shown[i]) > 0)
      values.push_back(fmt::format("{}={:.6g}", printable(property.shown[i]), last.shown[i]));
  }
  if (!values.empty()) lines.push_back({"at " + time_text(scope, last.time), listed(values)});
}

}  // namespace

std::string trajectory_reason(const LoopScope& scope, const RequirementResult& requirement) {
  const LoopResult& found = *requirement.loop;
  if (!found.claim) return "no state satisfies the start";
  const reach::Property& property = found.claim->property;
  const bool is_always = property.kind == reach::Property::Kind::kAlways;
  const std::string window = window_text(scope, property);
  if (found.decision.is_proved && requirement.verdict == RequirementVerdict::kUnknown)
    return "no trajectory breaks it, but none was shown to meet the premise " + window;
  if (requirement.verdict == RequirementVerdict::kVacuous) return "no trajectory meets the premise " + window;
  if (requirement.verdict == RequirementVerdict::kProved) {
    if (is_always) return "it holds on every trajectory, " + window;
    return "every trajectory meets it at some time" + (property.to ? " " + window : "");
  }
  if (const std::optional<reach::Counterexample>& counterexample = found.decision.counterexample) {
    return is_always ? "a trajectory breaks it at " + time_text(scope, counterexample->trajectory.back().time)
                     : "a trajectory does not meet it " + window;
  }
  return fmt::format("no counterexample was found, and it is proved for {} of the start",
                     share_at_least(found.decision.progress.proved_share));
}

std::vector<LabelledLine> trajectory_details(const LoopScope& scope, const RequirementResult& requirement,
                                             bool verbose) {
  const LoopResult& found = *requirement.loop;
  const reach::Decision& decision = found.decision;
  std::vector<LabelledLine> lines;
  if (decision.counterexample) add_counterexample_lines(scope, found, verbose, lines);
  if (decision.is_proved) lines.push_back({"proof", counted(decision.progress.pieces, "piece") + " of the start"});
  if (decision.invariant) {
    Box box;
    for (std::size_t i = 0; i < scope.states.size(); ++i)
      box.intersect(scope.states[i], decimals_around((*decision.invariant)[i]));
    lines.push_back({"comes back to", ranges_text(scope.states, box, verbose)});
  }
  if (requirement.verdict != RequirementVerdict::kUnknown || decision.is_proved) return lines;
  const bool is_always = found.claim->property.kind == reach::Property::Kind::kAlways;
  const std::string reached = time_text(scope, decision.progress.reached);
  lines.push_back({"reached", is_always ? "no trajectory breaks it before " + reached
                                        : "all trajectories were followed to " + reached});
  lines.push_back({"stopped", obstacle_text(decision.obstacle)});
  lines.push_back({"searched", counted(decision.progress.simulations, "simulation")});
  lines.push_back({"next", advice(requirement)});
  return lines;
}

}  // namespace lpcheck
