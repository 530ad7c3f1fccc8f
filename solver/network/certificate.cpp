#include "solver/network/certificate.hpp"

#include <algorithm>
#include <set>

#include "lib/search/conflict_event.hpp"
#include "lib/support/error.hpp"
#include "solver/network/conflict_volume.hpp"
#include "solver/network/recorded_conflicts.hpp"

namespace lpcheck {
namespace {

using Effort = NetworkSearch::Effort;

std::optional<bool> is_at_most(Enclosure share, double limit) {
  const Rational most = Rational::of_decimal(limit);
  if (Rational::of_binary(share.high) <= most) return true;
  return Rational::of_binary(share.low) > most ? std::optional(false) : std::nullopt;
}

class Certifier {
 public:
  Certifier(RuleJudge& judge, const NetworkProblem& problem, const CertificateGoal& goal, const Deadline& deadline)
      : judge_(judge),
        program_(judge.program()),
        problem_(problem),
        goal_(goal),
        deadline_(deadline),
        event_(problem.network, program_, problem.assumed, judge_),
        samples_(problem.network, problem.box, event_, deadline.share(0.25)),
        search_(problem.network, problem.box, samples_),
        volume_(problem, event_, deadline.share(0.25)),
        result_{.samples = samples_.satisfying(problem.assumed).count(),
                .conflicting_samples = samples_.happening().count()} {}

  /// Each part gets a share of the time that is left, and the bracket gets what the others do not use.
  Certificate run(const Trace* trace) && {
    list_clashes();
    if (trace != nullptr)
      recorded_ = try_recorded_states(judge_, problem_, search_, *trace, deadline_.share(0.4), result_.clashes);
    leave_time_to_write();
    look_for_findings(deadline_.share(0.2));
    settle(result_.clashes, Effort::kBrief, deadline_.share(0.2));
    // With no conflict in sight, a limit of zero may be met only by the proof that there is none, which comes below.
    constexpr std::uint64_t kBoxesBeforeThatProof = 1U << 18U;
    tighten(deadline_.share(0.6),
            result_.conflicting_samples == 0 ? std::optional(kBoxesBeforeThatProof) : std::nullopt);
    result_.bounds = prove_bounds(program_, problem_, samples_, deadline_.share(0.4));
    settle(result_.clashes, Effort::kThorough, deadline_.share(0.4));
    settle_conflict(deadline_.share(0.4));
    tighten(deadline_);
    conclude();
    return std::move(result_);
  }

 private:
  [[nodiscard]] Formula within_domain(Formula formula) const {
    return conjunction({problem_.assumed, std::move(formula)});
  }

  void list_clashes() {
    const PairVerdicts& pairs = judge_.pairs();
    for (RuleNumber rule = 0; rule < pairs.alone.size(); ++rule) {
      if (pairs.alone[rule] == Verdict::kUnsat) result_.clashes.push_back({{rule}});
    }
    for (const auto& [a, b] : pairs.conflicting) result_.clashes.push_back({{a, b}});
  }

  /// The witnesses of a wide layer over many states take a second to print.
  void leave_time_to_write() {
    constexpr double kSecondsForANumber = 5e-6;
    const auto numbers =
        static_cast<double>(std::min(result_.clashes.size(), goal_.witnesses_listed) * problem_.box.names().size());
    deadline_ =
        Deadline(std::max(deadline_.seconds_left() - numbers * kSecondsForANumber, deadline_.seconds_left() / 2));
  }

  void settle(std::vector<RuleInference>& inferences, Effort effort, const Deadline& deadline) const {
    settle_inferences(program_, problem_, samples_, effort, deadline, inferences);
  }

  void settle_conflict(const Deadline& deadline) {
    const auto shown = std::ranges::find(result_.clashes, Verdict::kSat, &RuleInference::verdict);
    const bool all_clashes_listed = judge_.joint_checks() == ConflictJudge::JointChecks::kNone &&
                                    std::ranges::count(judge_.pairs().alone, Verdict::kUnknown) == 0;
    if (recorded_.conflict) {
      result_.conflict = {Verdict::kSat, *recorded_.conflict};
      result_.conflict_recorded_at = recorded_.conflict_place;
    } else if (shown != result_.clashes.end()) {
      result_.conflict = {Verdict::kSat, *shown->witness};
    } else if (volume_.nowhere() ||
               (all_clashes_listed && std::ranges::count(result_.clashes, Verdict::kUnsat, &RuleInference::verdict) ==
                                          std::ssize(result_.clashes))) {
      result_.conflict = {Verdict::kUnsat};
    } else {
      result_.conflict = search_.find(event_, Effort::kThorough, deadline);
    }
  }

  [[nodiscard]] bool gap_reached(Enclosure share) const { return !goal_.gap || share.width() <= *goal_.gap; }

  void tighten(const Deadline& deadline, std::optional<std::uint64_t> most_boxes = std::nullopt) {
    if (result_.conflict.verdict == Verdict::kUnsat) return;
    const auto good_enough = [&](Enclosure share) {
      const bool decides_limit = !goal_.limit || is_at_most(share, *goal_.limit).has_value();
      return (gap_reached(share) && decides_limit) || (most_boxes && volume_.boxes() > *most_boxes);
    };
    volume_.tighten(good_enough, deadline);
  }

  void look_for_findings(const Deadline& deadline) {
    for (const Neuron& neuron : program_.neurons) {
      const Answer found =
          recorded_.uncovered.contains(neuron.name)
              ? Answer{Verdict::kSat, recorded_.uncovered.at(neuron.name)}
              : search_.find(within_domain(is_uncovered(neuron)), Effort::kThorough, deadline.share(0.5));
      result_.uncovered.push_back(
          {found, found.verdict == Verdict::kSat ? search_.value_at(neuron.name, found.witness) : 0});
    }
    if (goal_.limit) result_.informative = two_neurons_are_informative(deadline);
  }

  [[nodiscard]] Verdict two_neurons_are_informative(const Deadline& deadline) const {
    const std::vector<RuleRef>& refs = judge_.refs();
    std::vector<RuleInference> inferred;
    for (RuleNumber rule = 0; rule < refs.size(); ++rule) inferred.push_back({{rule}});
    for (const RuleNumber rule : recorded_.inferred) inferred[rule].verdict = Verdict::kSat;
    const auto informative = [&](const std::set<Verdict>& counted_verdicts) {
      std::vector<std::size_t> rules(program_.neurons.size());
      for (std::size_t r = 0; r < refs.size(); ++r)
        rules[refs[r].neuron] += counted_verdicts.count(inferred[r].verdict);
      return std::ranges::count_if(rules, [](std::size_t count) { return count >= 2; });
    };
    for (const Effort effort : {Effort::kBrief, Effort::kThorough}) {
      settle(inferred, effort, deadline);
      if (informative({Verdict::kSat}) >= 2) return Verdict::kSat;
    }
    return informative({Verdict::kSat, Verdict::kUnknown}) >= 2 ? Verdict::kUnknown : Verdict::kUnsat;
  }

  void conclude() {
    result_.volume = volume_.share();
    result_.boxes = volume_.boxes();
    if (volume_.nowhere() && result_.conflict.verdict == Verdict::kUnknown) result_.conflict = {Verdict::kUnsat};
    result_.require_agreement(volume_.nowhere());
    if (result_.conflict.verdict == Verdict::kUnsat) {
      if (result_.volume) result_.volume = Enclosure();
      for (RuleInference& clash : result_.clashes) clash.verdict = Verdict::kUnsat;
    }
    result_.gap_reached = result_.volume ? gap_reached(*result_.volume) : result_.conflict_free().has_value();
  }

  RuleJudge& judge_;
  const Program& program_;
  const NetworkProblem& problem_;
  CertificateGoal goal_;
  Deadline deadline_;
  ConflictEvent event_;
  Samples samples_;
  NetworkSearch search_;
  ConflictVolume volume_;
  RecordedFindings recorded_;
  Certificate result_;
};

}  // namespace

std::optional<bool> Certificate::conflict_free() const {
  if (conflict.verdict == Verdict::kSat || (volume && volume->low > 0)) return false;
  return conflict.verdict == Verdict::kUnsat ? std::optional(true) : std::nullopt;
}

std::vector<const RuleInference*> Certificate::leading_clashes(std::size_t count) const {
  std::vector<const RuleInference*> leading;
  for (const Verdict verdict : {Verdict::kSat, Verdict::kUnknown, Verdict::kUnsat}) {
    for (const RuleInference& clash : clashes) {
      if (clash.verdict == verdict && leading.size() < count) leading.push_back(&clash);
    }
  }
  return leading;
}

std::optional<bool> Certificate::share_is_at_most(double limit) const {
  if (conflict.verdict == Verdict::kUnsat) return true;
  return volume ? is_at_most(*volume, limit) : std::nullopt;
}

void Certificate::require_agreement(bool bracket_is_empty) const {
  const bool is_ruled_out = bracket_is_empty || conflict.verdict == Verdict::kUnsat;
  const bool is_found = conflict.verdict == Verdict::kSat || conflicting_samples > 0 || (volume && volume->low > 0);
  if (is_ruled_out && is_found) throw SelfCheckError("one proof finds conflicts in the box, and another finds none");
}

Certificate prove_certificate(RuleJudge& judge, const NetworkProblem& problem, const CertificateGoal& goal,
                              const Trace* trace, const Deadline& deadline) {
  return Certifier(judge, problem, goal, deadline).run(trace);
}

ConflictRegions prove_conflict_regions(RuleJudge& judge, const NetworkProblem& problem, double gap,
                                       const Deadline& deadline) {
  constexpr std::uint64_t kBoxesTried = 40000;
  constexpr std::size_t kBoxesDrawn = 8000;
  const ConflictEvent event(problem.network, judge.program(), problem.assumed, judge);
  BranchAndBound whole_boxes(problem.network.graph, problem.box, event, {.keep_boxes = true});
  for (const Deadline own = deadline.share(0.5); !whole_boxes.exhausted() && whole_boxes.boxes() < kBoxesTried &&
                                                 whole_boxes.proved_boxes().size() < kBoxesDrawn && !own.passed();) {
    whole_boxes.refine(own);
  }
  ConflictVolume volume(problem, event, deadline.share(0.5));
  volume.tighten([&](Enclosure share) { return share.width() <= gap || volume.boxes() > 4 * kBoxesTried; }, deadline);
  ConflictRegions regions{volume.share(), whole_boxes.proved_boxes()};
  regions.boxes.resize(std::min(regions.boxes.size(), kBoxesDrawn));
  return regions;
}

}  // namespace lpcheck
