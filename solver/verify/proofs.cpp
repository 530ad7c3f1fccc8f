#include "solver/verify/proofs.hpp"

#include "grammar/printer.hpp"
#include "lib/search/proof_search.hpp"
#include "lib/support/error.hpp"
#include "lib/support/text.hpp"

namespace lpcheck {
namespace {

Formula violation_of(const NetworkProblem& problem, const Question& claim) {
  return conjunction({problem.assumed, claim.sought()});
}

SavedProof heading_for(const std::string& requirement, const NetworkProblem& problem, const Question& claim) {
  return {requirement, print(flattened(violation_of(problem, claim))),
          print(problem.box.exact().to_formula(problem.box.names()))};
}

std::size_t leaves_of(const proof::Tree& tree) { return (tree.size() + 1) / 2; }

/// A network or a formula that the checker cannot take is no fault of the input.
ProofReport with_obligation(const NetworkProblem& problem, const Question& claim,
                            const std::function<ProofReport(const proof::Obligation&)>& work) {
  std::optional<proof::Obligation> obligation;
  try {
    obligation.emplace(problem.network, problem.box.names(), problem.box.exact(), violation_of(problem, claim));
  } catch (const InputError& error) {
    return {.reason = error.what()};
  }
  return work(*obligation);
}

}  // namespace

std::string_view ProofReport::outcome_name() const {
  switch (outcome) {
    case Outcome::kSaved: return "saved";
    case Outcome::kChecked: return "checked";
    case Outcome::kRejected: return "rejected";
    case Outcome::kNone: break;
  }
  return "none";
}

std::string ProofReport::phrase() const {
  if (outcome == Outcome::kNone) return "no proof: " + reason;
  if (outcome == Outcome::kRejected) return "its proof is rejected: " + reason;
  return fmt::format("its proof is {}, with {} {}", outcome_name(), with_commas(leaves),
                     leaves == 1 ? "leaf" : "leaves");
}

ProofReport make_proof(const std::string& requirement, const NetworkProblem& problem, const Question& claim,
                       const Deadline& deadline) {
  return with_obligation(problem, claim, [&](const proof::Obligation& obligation) -> ProofReport {
    std::optional<proof::Tree> tree = find_proof(problem.network.graph, obligation, deadline);
    if (!tree) {
      return {.reason = deadline.passed() ? "none was found within --timeout; quadratic bounds, shields and the "
                                            "difference of twins are not re-checkable"
                                          : "it is too tight for a tree of boxes; leave the conclusion a margin"};
    }
    SavedProof saved = heading_for(requirement, problem, claim);
    saved.tree = std::move(*tree);
    const std::size_t leaves = leaves_of(saved.tree);
    return {ProofReport::Outcome::kSaved, "", leaves, std::make_shared<const SavedProof>(std::move(saved))};
  });
}

ProofReport check_proof(const ProofFile& file, const std::string& requirement, const NetworkProblem& problem,
                        const Question& claim, const Deadline& deadline) {
  const auto saved = std::ranges::find(file.proofs, requirement, &SavedProof::requirement);
  if (saved == file.proofs.end()) return {.reason = file.name + " has none for it"};
  const auto rejected = [&](std::size_t line, std::string_view fault) {
    return ProofReport{ProofReport::Outcome::kRejected, fmt::format("{}:{}: {}", file.name, line, fault)};
  };
  const SavedProof expected = heading_for(requirement, problem, claim);
  if (saved->violation != expected.violation) return rejected(saved->line, "it is about another claim");
  if (saved->box != expected.box) return rejected(saved->line, "it is about another box");
  return with_obligation(problem, claim, [&](const proof::Obligation& obligation) -> ProofReport {
    const proof::CheckResult result = obligation.check(saved->tree, deadline);
    if (result.outcome == proof::CheckResult::Outcome::kAccepted)
      return {ProofReport::Outcome::kChecked, "", leaves_of(saved->tree)};
    if (result.outcome == proof::CheckResult::Outcome::kUnfinished)
      return {.reason = "it could not be checked within --timeout"};
    if (problem.network.graph.rounds()) {
      NetworkProblem exact = problem;
      exact.network.graph.make_exact();
      if (check_proof(file, requirement, exact, claim, deadline).outcome == ProofReport::Outcome::kChecked)
        return {.reason = "the saved one holds only in real arithmetic; save it again, or give --arithmetic real"};
    }
    return rejected(saved->tree.empty() ? saved->line : saved->node_lines[result.node], result.fault);
  });
}

Decided decide_by_proof(const ProofReport& checked, const NetworkProblem& problem, const Question& claim,
                        const Deadline& deadline) {
  return decide(claim, [&](const Formula& formula, Seeking seeking) -> Searched {
    const bool is_checked = checked.outcome == ProofReport::Outcome::kChecked;
    if (seeking == Seeking::kWitness) return {is_checked ? Verdict::kUnsat : Verdict::kUnknown, Stop::kExhausted};
    return answer_about_network(problem, {formula}, nullptr, deadline).as_search();
  });
}

}  // namespace lpcheck
