#include "lib/comparison/policy_diff.hpp"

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

void compare_on_box(const PolicyPair& pair, const GapLimits& request, const Deadline& deadline, PolicyDiff& diff) {
  const StateBox box(pair.states, diff.box.value_or(Box()));
  GapGoal goal{[&](Enclosure gap) {
    if (request.max_action_gap && judge_gap(gap, *request.max_action_gap) == Status::kUndecided) return false;
    return (request.max_action_gap && !request.gap) || is_narrow(gap, diff.discrete, request.gap);
  }};
  if (diff.recorded && !diff.recorded->state.empty()) goal.hints = {diff.recorded->state};
  goal.has_limit = request.max_action_gap || request.gap;
  const GapBracket& bracket = diff.bracket.emplace(bracket_gap(pair.networks, box, goal, deadline));
  const Enclosure gap = bracket.gap;
  const bool is_precise =
      request.gap ? gap.width() <= *request.gap
                  : is_narrow(gap, diff.discrete, request.gap) || (bracket.is_limited_by_rounding && gap.is_bounded());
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

PolicyDiff compare_policies(const PolicyPair& pair, const Trace* trace, const std::optional<Box>& box,
                            const GapLimits& request, const Deadline& deadline) {
  PolicyDiff diff{Status::kPass, request.max_action_gap, pair.networks.discrete, pair.states, pair.bindings};
  diff.box = box;

  if (trace != nullptr) {
    const RecordedGaps& recorded = diff.recorded.emplace(measure_gaps(pair, *trace));
    diff.regions = find_gap_regions(pair.states, recorded.sampled_states, recorded.sampled_gaps);
  } else if (!pair.networks.graph.is_recurrent()) {
    const StateRows states = uniform_states(StateBox(pair.states, box.value()).enclosure(), kStatesForRegions);
    diff.regions = find_gap_regions(pair.states, states, GapEvaluator(pair.networks).largest_gaps(states));
  }
  if (diff.box) compare_on_box(pair, request, deadline, diff);
  // Where the gap is this small, the regions would only describe rounding.
  if (diff.bracket && diff.bracket->gap.high <= kNegligibleGap && trace == nullptr) diff.regions.clear();
  if (request.max_action_gap && diff.recorded_gap() > request.max_action_gap) diff.status = Status::kFail;
  diff.is_withheld = diff.judges() && diff.status == Status::kPass && AssumptionLog::any_open();
  if (diff.is_withheld) diff.status = Status::kUndecided;
  return diff;
}

}  // namespace lpcheck
