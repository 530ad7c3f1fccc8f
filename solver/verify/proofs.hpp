#pragma once

#include <memory>
#include <string>

#include "lib/proof/saved_proof.hpp"
#include "solver/network/claim.hpp"

namespace lpcheck {

/// What became of a requirement's proof, where proofs are saved or checked.
struct ProofReport {
  enum class Outcome : std::uint8_t { kNone, kSaved, kChecked, kRejected };

  Outcome outcome = Outcome::kNone;
  /// Why there is none, or why it is rejected.
  std::string reason;
  std::size_t leaves = 0;
  /// If it is to be saved.
  std::shared_ptr<const SavedProof> saved;

  [[nodiscard]] std::string_view outcome_name() const;
  /// To follow the requirement's verdict.
  [[nodiscard]] std::string phrase() const;
};

/// For a claim that the search has proved.
ProofReport make_proof(const std::string& requirement, const NetworkProblem& problem, const Question& claim,
                       const Deadline& deadline);

/// Checks the file's proof against the problem and the claim at hand, never against what the file says of them.
ProofReport check_proof(const ProofFile& file, const std::string& requirement, const NetworkProblem& problem,
                        const Question& claim, const Deadline& deadline);

/// Proved, vacuous or unknown. A proof shows that there is no counterexample, and a state must still meet the premise.
Decided decide_by_proof(const ProofReport& checked, const NetworkProblem& problem, const Question& claim,
                        const Deadline& deadline);

}  // namespace lpcheck
