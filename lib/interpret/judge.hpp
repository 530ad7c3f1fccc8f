#pragma once

#include <algorithm>
#include <cstdint>
#include <iterator>
#include <vector>

#include "lib/interpret/interpreter.hpp"

namespace lpcheck {

/// Unknown comes first so that a verdict never set proves nothing.
enum class Verdict : std::uint8_t { kUnknown, kSat, kUnsat };

/// Rule numbers in ascending order.
using RuleSet = std::vector<RuleNumber>;

inline RuleSet rules_without(const RuleSet& rules, const RuleSet& dropped) {
  RuleSet kept;
  std::ranges::set_difference(rules, dropped, std::back_inserter(kept));
  return kept;
}

struct RuleSetHash {
  std::size_t operator()(const RuleSet& rules) const {
    std::uint64_t hash = rules.size();
    for (const RuleNumber rule : rules) hash = (hash ^ rule) * 0x100000001B3ULL;
    return hash ^ (hash >> 29U);
  }
};

/// Which rules can hold, alone and two at a time, within the domain.
struct PairVerdicts {
  std::vector<Verdict> alone;
  /// Pairs of rules of different neurons, neither of them unsatisfiable, in ascending order.
  std::vector<std::pair<RuleNumber, RuleNumber>> conflicting;
  std::vector<std::pair<RuleNumber, RuleNumber>> unknown;
  std::uint64_t total = 0;
};

/// Decides conflicts among a program's rules. One thread at a time may use it.
class ConflictJudge {
 public:
  /// Which joint programs must be checked with decide(), beyond what pairs() says of them.
  enum class JointChecks : std::uint8_t { kNone, kWithoutPairConflict, kAll };

  virtual ~ConflictJudge() = default;
  [[nodiscard]] virtual const PairVerdicts& pairs() = 0;
  [[nodiscard]] virtual JointChecks joint_checks() = 0;
  [[nodiscard]] virtual Verdict decide(const RuleSet& rules) = 0;
  /// Of rules that conflict, those that remain when each in turn is deleted if the rest still conflict.
  [[nodiscard]] virtual RuleSet core(const RuleSet& rules) = 0;
};

}  // namespace lpcheck
