#pragma once

#include <optional>
#include <string>

#include "lib/model/logged_states.hpp"
#include "solver/network/refutation/deep_witness.hpp"
#include "solver/verify/bound_requirements.hpp"

namespace lpcheck {

/// How far a requirement about the surroundings of recorded states is proved.
struct NearProof {
  std::size_t states = 0;
  /// Those around which nothing breaks it.
  std::size_t proved = 0;
  /// The place of one that was tried, and neither proved nor refuted.
  std::optional<std::string> open_at;

  [[nodiscard]] double share() const { return static_cast<double>(proved) / static_cast<double>(states); }
};

struct NearAnswer : Decided {
  NearProof proof;
  std::optional<Counterexample> witness;
};

/// Whether a refutation ends the work, or the other states are still tried, for their share.
enum class AfterWitness : bool { kStop, kGoOn };

/// The requirement has `near`, and there is at least one recorded state.
NearAnswer decide_near(const BoundRequirements& bound, const BoundRequirement& requirement, const LoggedStates& logged,
                       AfterWitness after, const Deadline& deadline);

}  // namespace lpcheck
