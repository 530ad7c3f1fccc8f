#include "frontends/jobs/diff/policy_diff.hpp"

#include "grammar/names.hpp"
#include "lib/support/error.hpp"
#include "lib/support/text.hpp"

namespace lpcheck {
namespace {

/// As a share of the bracket's lower end.
constexpr double kUsualPrecision = 0.05;
/// Two exports of one policy differ by rounding alone, and no bracket could be narrow beside that.
constexpr double kNegligibleGap = 1e-4;
constexpr double kUsualWidthOfShare = 0.001;
constexpr std::size_t kStatesForRegions = 8192;

Box box_for(const PolicyPair& pair, const BoxOption& given) {
  given.require_among(pair.states);
  if (given.accepts_trace())
    refuse("diff proves a gap only over ranges that --box states; a trace is measured without --box");
  const BoxOption usual(pair.task != nullptr ? pair.task->state_box : "");
  Box box;
  for (const std::string& name : pair.states) {
    const std::optional<Interval> side = given.range(name) ? given.range(name) : usual.range(name);
    if (!side) refuse("{} has no range; give it one with --box '{}=LOW:HIGH'", print_name(name), printable(name));
    if (!enclose(side->low->value).hull(enclose(side->high->value)).is_bounded())
      refuse("the range of {} goes beyond {}", print_name(name), kLargestValue);
    box.intersect(name, *side);
  }
  return box;
}

/// The limit is the decimal that was typed, which a double may lie just above or below.
Status judge_gap(Enclosure gap, double limit) {
  const Enclosure exact = enclose(Rational::of_decimal(limit));
  return gap.high <= exact.low ? Status::kPass : gap.low > exact.low ? Status::kFail : Status::kUndecided;
}

bool is_narrow(Enclosure gap, bool is_share, std::optional<double> width) {
  if (width && (is_share || !(gap.width() <= *width))) return gap.width() <= *width;
  return gap.width() <= kUsualPrecision * gap.low ||
         (is_share ? gap.width() <= kUsualWidthOfShare : gap.high <= kNegligibleGap);
}

void compare_on_box(const PolicyPair& pair, const PolicyDiffRequest& request, const Deadline& deadline,
                    PolicyDiff& diff) {
  if (pair.networks.graph.is_recurrent()) {
    refuse(
        "{} is recurrent: its action depends on earlier steps as well as on the state, so compare it on a --trace "
        "alone",
        pair.bindings[pair.bindings[0].memory.empty() ? 1 : 0].policy);
  }
  const StateBox box(pair.states, diff.box.value_or(Box()));
  GapGoal goal{[&](Enclosure gap) {
    if (request.max_action_gap && judge_gap(gap, *request.max_action_gap) == Status::kUndecided) return false;
    return (request.max_action_gap && !request.gap) || is_narrow(gap, diff.discrete, request.gap);
  }};
  if (diff.recorded && !diff.recorded->state.empty()) goal.hints = {diff.recorded->state};
  const Enclosure gap = diff.bracket.emplace(bracket_gap(pair.networks, box, goal, deadline)).gap;
  const bool is_precise = request.gap ? gap.width() <= *request.gap : is_narrow(gap, diff.discrete, request.gap);
  diff.status = request.max_action_gap ? judge_gap(gap, *request.max_action_gap)
                : is_precise           ? Status::kPass
                                       : Status::kUndecided;
}

}  // namespace

std::optional<double> PolicyDiff::recorded_gap() const {
  if (!recorded) return std::nullopt;
  return discrete ? recorded->overall.mean : recorded->overall.largest;
}

bool PolicyDiff::rests_on_proof() const {
  return bracket && (status != Status::kFail || judge_gap(bracket->gap, limit.value_or(0)) == Status::kFail);
}

std::vector<std::string> PolicyDiff::warnings() const {
  std::vector<std::string> all = bindings[0].warnings();
  std::ranges::copy_if(bindings[1].warnings(), std::back_inserter(all),
                       [&](const std::string& warning) { return std::ranges::count(all, warning) == 0; });
  return all;
}

PolicyDiff diff_policies(std::array<NetworkRequest, 2> policies, const PolicyDiffRequest& request) {
  const Deadline deadline(request.timeout.value_or(kSecondsForNetwork));
  if (request.max_action_gap.value_or(0) < 0) refuse("--max-action-gap must not be negative");
  if (request.gap.value_or(1) <= 0) refuse("--gap must be above 0");
  if (policies[0].box && policies[1].box && policies[0].box != policies[1].box)
    refuse("the two networks have different boxes; give one with --box");
  const std::optional<std::string> box_text = policies[0].box ? policies[0].box : policies[1].box;
  const BoxOption box(box_text.value_or(""));
  std::optional<Trace> trace;
  for (NetworkRequest& each : policies) {
    each.box = box_text;
    require_every_step(each.policy, request.trace);
  }
  if (request.trace.given()) trace = open_log(policies[0].policy, request.trace);
  if (trace && !box_text && request.gap) refuse("--gap is the width of a bracket over a box; give --box");

  const PolicyPair pair = pair_policies(
      std::move(policies), request.environment ? &find_task(*request.environment) : nullptr, trace ? &*trace : nullptr);
  if (!trace && !box_text && pair.task == nullptr)
    refuse("give the states on which to compare the two policies, with --trace, --box or --env");
  if (pair.networks.discrete && request.max_action_gap > 1)
    refuse(
        "these policies choose among actions, so --max-action-gap is the share of states where they may differ, from 0 "
        "to 1");
  PolicyDiff diff{Status::kPass, request.max_action_gap, pair.networks.discrete, pair.states, pair.bindings};
  if (box_text || !trace) diff.box = box_for(pair, box);

  if (trace) {
    const RecordedGaps& recorded = diff.recorded.emplace(measure_gaps(pair, *trace));
    diff.regions = find_gap_regions(pair.states, recorded.sampled_states, recorded.sampled_gaps);
  } else if (!pair.networks.graph.is_recurrent()) {
    const StateRows states = uniform_states(StateBox(pair.states, *diff.box).enclosure(), kStatesForRegions);
    diff.regions = find_gap_regions(pair.states, states, GapEvaluator(pair.networks).largest_gaps(states));
  }
  if (diff.box) compare_on_box(pair, request, deadline, diff);
  // Where the gap is this small, the regions would only describe rounding.
  if (diff.bracket && diff.bracket->gap.high <= kNegligibleGap && !trace) diff.regions.clear();
  if (request.max_action_gap && diff.recorded_gap() > request.max_action_gap) diff.status = Status::kFail;
  diff.is_withheld = diff.status == Status::kPass && AssumptionLog::any_open();
  if (diff.is_withheld) diff.status = Status::kUndecided;
  return diff;
}

}  // namespace lpcheck
