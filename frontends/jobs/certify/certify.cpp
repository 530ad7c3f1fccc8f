#include "frontends/jobs/certify/certify.hpp"

#include <set>

#include "frontends/jobs/certify/conflict_volume.hpp"
#include "frontends/jobs/certify/recorded_conflicts.hpp"
#include "grammar/names.hpp"
#include "grammar/printer.hpp"
#include "lib/search/conflict_event.hpp"
#include "lib/support/error.hpp"
#include "lib/support/text.hpp"
#include "solver/network/network_search.hpp"

namespace lpcheck {
namespace {

using Effort = NetworkSearch::Effort;

Status judge_volume(std::optional<Enclosure> share, double limit) {
  const Rational most = Rational::of_decimal(limit);
  if (share && Rational::of_binary(share->high) <= most) return Status::kPass;
  return share && Rational::of_binary(share->low) > most ? Status::kFail : Status::kUndecided;
}

class Certifier {
 public:
  Certifier(Analysis& analysis, const NetworkProblem& problem, const CertifyRequest& request, const Deadline& deadline)
      : judge_(analysis.judge()),
        program_(analysis.program()),
        problem_(problem),
        deadline_(deadline),
        allowed_(parse_finding_kinds(request.allow)),
        event_(problem.network, program_, problem.assumed, judge_),
        samples_(problem.network, problem.box, event_, deadline.share(0.25)),
        search_(problem.network, problem.box, samples_),
        volume_(problem, event_, deadline.share(0.25)),
        result_{.file = analysis.file(),
                .scope = problem.scope,
                .gap = request.max_conflict_volume ? request.gap : request.gap.value_or(kDefaultGap),
                .samples = samples_.satisfying(problem.assumed).count(),
                .conflicting_samples = samples_.happening().count(),
                .limit = request.max_conflict_volume} {}

  /// Each part gets a share of the time that is left, and the bracket gets what the others do not use.
  CertifyResult run(const Trace* trace) && {
    list_clashes();
    if (trace != nullptr)
      recorded_ = try_recorded_states(judge_, problem_, search_, *trace, deadline_.share(0.4), result_.clashes);
    leave_time_to_write();
    look_for_findings(deadline_.share(0.2));
    settle(result_.clashes, Effort::kBrief, deadline_.share(0.2));
    // With no conflict in sight, a limit of zero may be met only by the proof that there is none, which comes below.
    constexpr std::uint64_t kCellsBeforeThatProof = 1U << 18U;
    tighten(deadline_.share(0.6),
            result_.conflicting_samples == 0 ? std::optional(kCellsBeforeThatProof) : std::nullopt);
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
        static_cast<double>(std::min(result_.clashes.size(), kPairsListed) * problem_.box.names().size());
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

  [[nodiscard]] bool gap_reached(Enclosure share) const { return !result_.gap || share.width() <= *result_.gap; }

  void tighten(const Deadline& deadline, std::optional<std::uint64_t> most_cells = std::nullopt) {
    if (result_.conflict.verdict == Verdict::kUnsat) return;
    const auto good_enough = [&](Enclosure share) {
      const bool decides_limit = !result_.limit || judge_volume(share, *result_.limit) != Status::kUndecided;
      return (gap_reached(share) && decides_limit) || (most_cells && volume_.boxes() > *most_cells);
    };
    volume_.tighten(good_enough, deadline);
  }

  void record(Finding finding) {
    finding.allowed = std::ranges::count(allowed_, finding.kind) > 0;
    result_.findings.push_back(std::move(finding));
  }

  void leave_open(const FindingKind& kind, std::string question) {
    if (std::ranges::count(allowed_, kind.name) == 0) result_.open_questions.push_back(std::move(question));
  }

  void look_for_findings(const Deadline& deadline) {
    for (const Neuron& neuron : program_.neurons) {
      const Answer found =
          recorded_.uncovered.contains(neuron.name)
              ? Answer{Verdict::kSat, recorded_.uncovered.at(neuron.name)}
              : search_.find(within_domain(is_uncovered(neuron)), Effort::kThorough, deadline.share(0.5));
      const std::string name = print_name(neuron.name);
      if (found.verdict == Verdict::kUnknown)
        leave_open(kUncoveredFinding, fmt::format("whether the \"when\" lines of {} cover all its responses", name));
      if (found.verdict != Verdict::kSat) continue;
      record({.kind = kUncoveredFinding.name,
              .message = fmt::format("no \"when\" line of {} covers its response of {:.6g} at {}", name,
                                     search_.value_at(neuron.name, found.witness), print(found.witness)),
              .line = neuron.source.line,
              .neuron = neuron.name,
              .witness = found.witness});
    }
    if (result_.limit) look_for_vacuity(deadline);
  }

  void look_for_vacuity(const Deadline& deadline) {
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
      if (informative({Verdict::kSat}) >= 2) return;
    }
    if (informative({Verdict::kSat, Verdict::kUnknown}) >= 2)
      return leave_open(kVacuousFinding, "whether two neurons each infer two or more rules in the box");
    record({kVacuousFinding.name, fmt::format("fewer than two of {} infer two or more rules in the box, so a small "
                                              "share of conflicts says nothing",
                                              counted(program_.neurons.size(), "neuron"))});
  }

  void conclude() {
    result_.volume = volume_.share();
    result_.cells = volume_.boxes();
    if (volume_.nowhere() && result_.conflict.verdict == Verdict::kUnknown) result_.conflict = {Verdict::kUnsat};
    const bool proved_free = result_.conflict.verdict == Verdict::kUnsat;
    if ((volume_.nowhere() && !proved_free) ||
        (proved_free && (result_.conflicting_samples > 0 || (result_.volume && result_.volume->low > 0)))) {
      throw SelfCheckError("one proof finds conflicts in the box, and another finds none");
    }
    if (proved_free) {
      if (result_.volume) result_.volume = Enclosure();
      for (RuleInference& clash : result_.clashes) clash.verdict = Verdict::kUnsat;
    }
    result_.gap_reached = result_.volume ? gap_reached(*result_.volume) : result_.conflict_free().has_value();
    result_.status = result_.gap_reached ? Status::kPass : Status::kUndecided;
    if (result_.limit)
      result_.status = result_.gate = proved_free ? Status::kPass : judge_volume(result_.volume, *result_.limit);
    if (!result_.open_questions.empty()) result_.status = worse(result_.status, Status::kUndecided);
    if (std::ranges::count(result_.findings, false, &Finding::allowed) > 0) result_.status = Status::kFail;
  }

  RuleJudge& judge_;
  const Program& program_;
  const NetworkProblem& problem_;
  Deadline deadline_;
  std::vector<std::string> allowed_;
  ConflictEvent event_;
  Samples samples_;
  NetworkSearch search_;
  ConflictVolume volume_;
  RecordedFindings recorded_;
  CertifyResult result_;
};

}  // namespace

std::optional<bool> CertifyResult::conflict_free() const {
  if (conflict.verdict == Verdict::kSat || (volume && volume->low > 0)) return false;
  return conflict.verdict == Verdict::kUnsat ? std::optional(true) : std::nullopt;
}

std::vector<const RuleInference*> CertifyResult::leading_clashes(std::size_t count) const {
  std::vector<const RuleInference*> leading;
  for (const Verdict verdict : {Verdict::kSat, Verdict::kUnknown, Verdict::kUnsat}) {
    for (const RuleInference& clash : clashes) {
      if (clash.verdict == verdict && leading.size() < count) leading.push_back(&clash);
    }
  }
  return leading;
}

CertifyResult certify(const ProgramFile& file, const CertifyRequest& request) {
  // What is left of the timeout pays for the last round's sums and for writing the result.
  constexpr double kShareOfTimeout = 0.95;
  for (const auto& [flag, share] :
       {std::pair("--gap", request.gap), {"--max-conflict-volume", request.max_conflict_volume}}) {
    if (share && !(*share >= 0 && *share <= 1)) refuse("{} is a share of the box, from 0 to 1; found {}", flag, *share);
  }
  if (request.trace.where && !request.trace.given()) refuse("--where needs --trace");
  const double seconds = request.timeout.value_or(kSecondsForNetwork);
  const Deadline deadline(seconds * kShareOfTimeout);
  std::optional<Trace> trace;
  if (request.trace.given()) trace = open_trace(request.trace, file.program, Passes::kSeveral).trace;
  const NetworkProblem problem =
      NetworkProblemBuilder(file, request.network, NetworkProblemBuilder::Names::kOfProgram, deadline)
          .over_box({}, trace ? &*trace : nullptr);
  require_interpreter(file.program, file.name);
  Analysis analysis(file, {deadline.seconds_left()});
  return Certifier(analysis, problem, request, deadline).run(trace ? &*trace : nullptr);
}

ProvedRegions prove_regions(Analysis& analysis, const NetworkRequest& request, const Trace& trace,
                            std::optional<double> timeout) {
  constexpr double kPictureSeconds = 10;
  constexpr std::uint64_t kCellsTried = 40000;
  constexpr std::size_t kCellsDrawn = 8000;
  const Deadline deadline(timeout.value_or(kPictureSeconds));
  const NetworkProblem problem =
      NetworkProblemBuilder(analysis.file(), request, NetworkProblemBuilder::Names::kOfProgram, deadline)
          .over_box({}, &trace);
  const ConflictEvent event(problem.network, analysis.program(), problem.assumed, analysis.judge());
  BranchAndBound whole_cells(problem.network.graph, problem.box, event, {.keep_boxes = true});
  for (const Deadline own = deadline.share(0.5); !whole_cells.exhausted() && whole_cells.boxes() < kCellsTried &&
                                                 whole_cells.proved_boxes().size() < kCellsDrawn && !own.passed();) {
    whole_cells.refine(own);
  }
  ConflictVolume volume(problem, event, deadline.share(0.5));
  volume.tighten([&](Enclosure share) { return share.width() <= kDefaultGap || volume.boxes() > 4 * kCellsTried; },
                 deadline);
  ProvedRegions regions{problem.scope, volume.share(), whole_cells.proved_boxes()};
  regions.cells.resize(std::min(regions.cells.size(), kCellsDrawn));
  return regions;
}

}  // namespace lpcheck
