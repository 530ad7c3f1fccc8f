#include "frontends/workflows/certify.hpp"

#include <algorithm>

#include "frontends/workflows/reachable_conflicts.hpp"
#include "grammar/names.hpp"
#include "grammar/printer.hpp"
#include "lib/support/error.hpp"
#include "lib/support/text.hpp"
#include "solver/verify/recurrence.hpp"

namespace lpcheck {
namespace {

void add_findings(const std::vector<std::string>& allowed, CertifyResult& result) {
  const std::vector<Neuron>& neurons = result.file.program.neurons;
  const auto leave_open = [&](const FindingKind& kind, std::string question) {
    if (std::ranges::count(allowed, kind.name) == 0) result.open_questions.push_back(std::move(question));
  };
  for (std::size_t n = 0; n < neurons.size(); ++n) {
    const auto& [found, response] = result.uncovered[n];
    const std::string name = print_name(neurons[n].name);
    if (found.verdict == Verdict::kUnknown)
      leave_open(kUncoveredFinding, fmt::format("whether the \"when\" lines of {} cover all its responses", name));
    if (found.verdict != Verdict::kSat) continue;
    const auto history = result.histories.uncovered.find(n);
    const std::string when = history == result.histories.uncovered.end() ? "" : ", " + last_step_text(history->second);
    result.findings.push_back({.kind = kUncoveredFinding.name,
                               .message = fmt::format("no \"when\" line of {} covers its response of {:.6g} at {}{}",
                                                      name, response, print(found.witness), when),
                               .line = neurons[n].source.line,
                               .neuron = neurons[n].name,
                               .witness = found.witness});
  }
  if (result.limit && result.informative == Verdict::kUnknown)
    leave_open(kVacuousFinding, "whether two neurons each infer two or more rules in the box");
  if (result.limit && result.informative == Verdict::kUnsat) {
    result.findings.push_back(
        {kVacuousFinding.name,
         fmt::format(
             "fewer than two of {} infer two or more rules in the box, so a small share of conflicts says nothing",
             counted(neurons.size(), "neuron"))});
  }
  for (Finding& finding : result.findings) finding.allowed = std::ranges::count(allowed, finding.kind) > 0;
}

void decide_status(CertifyResult& result) {
  if (result.limit) {
    if (const std::optional<bool> is_met = result.share_is_at_most(*result.limit))
      result.gate = *is_met ? Status::kPass : Status::kFail;
    if (AssumptionLog::any_open()) result.gate = worse(result.gate, Status::kUndecided);
    result.status = result.gate;
  } else {
    result.status = result.gap_reached ? Status::kPass : Status::kUndecided;
  }
  if (!result.open_questions.empty()) result.status = worse(result.status, Status::kUndecided);
  if (std::ranges::count(result.findings, false, &Finding::allowed) > 0) result.status = Status::kFail;
}

}  // namespace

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
  if (request.trace.given()) trace = open_log(request.network.policy, request.trace, file.program);
  const Trace* steps = trace ? &*trace : nullptr;
  std::optional<ReachableStates> reachable;
  if (request.plant.applies_to(file.program)) reachable.emplace(file, request, deadline);
  const NetworkRequest& network = reachable ? reachable->network() : request.network;
  NetworkProblemBuilder builder(file, network, steps, NetworkProblemBuilder::Names::kOfProgram, deadline);
  auto [problem, scope] = reachable ? reachable->narrowed(std::move(builder)) : std::move(builder).over_box({});
  require_interpreter(file.program, file.name);
  Analysis analysis(file, {deadline.seconds_left()});
  const std::vector<std::string> allowed = parse_finding_kinds(request.allow);

  const std::optional<double> gap = request.max_conflict_volume ? request.gap : request.gap.value_or(kDefaultGap);
  const CertificateGoal goal{gap, request.max_conflict_volume, kPairsListed, network.history};
  const Deadline own = deadline.share(reachable ? 0.5 : 1);
  Certificate proved = prove_certificate(analysis.judge(), problem, goal, steps, own);
  if (proved.memory) scope.memory = {network.history, *proved.memory};
  CertifyResult result{std::move(proved), file, scope, gap};
  result.limit = request.max_conflict_volume;
  if (reachable) reachable->add_conflicts(result, deadline);
  add_findings(allowed, result);
  decide_status(result);
  return result;
}

}  // namespace lpcheck
