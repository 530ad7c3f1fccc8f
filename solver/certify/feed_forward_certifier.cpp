// A certificate's questions about a network without memory. Recorded states and samples answer most of them, and branch
// and bound the rest.
#include <algorithm>

#include "lib/search/conflict_event.hpp"
#include "solver/certify/certifier.hpp"
#include "solver/network/conflict_volume.hpp"
#include "solver/network/recorded_conflicts.hpp"

namespace lpcheck {
namespace {

// As shares of the time that is left.
constexpr double kTimeToGetReady = 0.25;
constexpr double kTimeForEachSearch = 0.4;

class FeedForwardCertifier : public Certifier {
 public:
  FeedForwardCertifier(RuleJudge& rules, const NetworkProblem& problem, const CertificateGoal& goal, const Trace* trace,
                       const Deadline& deadline)
      : Certifier(rules, problem, goal),
        problem_(problem),
        trace_(trace),
        event_(problem.network, rules.program(), problem.assumed, rules),
        samples_(problem.network, problem.box, event_, deadline.share(kTimeToGetReady)),
        search_(problem.network, problem.box, samples_),
        volume_(problem, event_, deadline.share(kTimeToGetReady)) {}

 private:
  void begin(const Deadline& deadline) override {
    result().samples = samples_.satisfying(problem_.assumed).count();
    result().conflicting_samples = samples_.happening().count();
    if (trace_ != nullptr)
      recorded_ = try_recorded_states(judge(), problem_, search_, *trace_, deadline.share(kTimeForEachSearch),
                                      result().clashes);
  }

  Certificate::Uncovered find_uncovered(std::size_t position, const Deadline& deadline) override {
    const Neuron& neuron = program().neurons[position];
    const Answer found =
        recorded_.uncovered.contains(neuron.name)
            ? Answer{Verdict::kSat, recorded_.uncovered.at(neuron.name)}
            : search_.find(conjunction({problem_.assumed, is_uncovered(neuron)}), Effort::kThorough, deadline);
    return {found, found.verdict == Verdict::kSat ? search_.value_at(neuron.name, found.witness) : 0};
  }

  void settle_rules(std::vector<RuleInference>& alone, const std::function<bool()>& is_enough,
                    const Deadline& deadline) override {
    for (const RuleNumber rule : recorded_.inferred) alone[rule].verdict = Verdict::kSat;
    for (const Effort effort : {Effort::kBrief, Effort::kThorough}) {
      if (!is_enough()) settle_inferences(program(), problem_, samples_, effort, deadline, alone);
    }
  }

  void settle_clashes(Effort effort, const Deadline& deadline) override {
    settle_inferences(program(), problem_, samples_, effort, deadline, result().clashes);
  }

  void bracket(const Deadline& deadline) override {
    // With no conflict in sight, a limit of zero may be met only by the proof that there is none, which comes later.
    constexpr std::uint64_t kBoxesBeforeThatProof = 1U << 18U;
    tighten(result().conflicting_samples == 0 ? kBoxesBeforeThatProof : UINT64_MAX, deadline);
  }

  void finish(const Deadline& deadline) override {
    result().bounds = prove_bounds(program(), problem_, samples_, deadline.share(kTimeForEachSearch));
    settle_clashes(Effort::kThorough, deadline.share(kTimeForEachSearch));
    look_for_conflict(deadline.share(kTimeForEachSearch));
    if (!are_conflicts_ruled_out()) tighten(UINT64_MAX, deadline);
  }

  void tighten(std::uint64_t most_boxes, const Deadline& deadline) {
    volume_.tighten([&](Enclosure share) { return is_good_enough(share) || volume_.boxes() > most_boxes; }, deadline);
    result().volume = volume_.share();
    result().boxes = volume_.boxes();
    if (volume_.nowhere()) rule_out_conflicts();
  }

  void look_for_conflict(const Deadline& deadline) {
    Certificate& found = result();
    const auto shown = std::ranges::find(found.clashes, Verdict::kSat, &RuleInference::verdict);
    if (recorded_.conflict) {
      found.conflict = {Verdict::kSat, *recorded_.conflict};
      found.conflict_recorded_at = recorded_.conflict_place;
    } else if (shown != found.clashes.end()) {
      found.conflict = {Verdict::kSat, *shown->witness};
    } else if (!are_conflicts_ruled_out() && !found.is_left_to_rounding()) {
      found.conflict = search_.find(event_, Effort::kThorough, deadline);
      if (found.conflict.verdict == Verdict::kUnsat) rule_out_conflicts();
    }
  }

  const NetworkProblem& problem_;
  const Trace* trace_;
  ConflictEvent event_;
  Samples samples_;
  NetworkSearch search_;
  ConflictVolume volume_;
  RecordedFindings recorded_;
};

}  // namespace

std::unique_ptr<Certifier> feed_forward_certifier(RuleJudge& judge, const NetworkProblem& problem,
                                                  const CertificateGoal& goal, const Trace* trace,
                                                  const Deadline& deadline) {
  return std::make_unique<FeedForwardCertifier>(judge, problem, goal, trace, deadline);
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
