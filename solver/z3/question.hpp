#pragma once

#include <cstdint>
#include <optional>

#include "lib/logic/formula.hpp"

namespace lpcheck {

/// Which states satisfy a premise; or, with a conclusion, whether all of those satisfy that too.
struct Question {
  Formula premise;
  std::optional<Formula> conclusion;
  /// How many varied ones to find.
  std::size_t witnesses = 1;

  /// What a witness satisfies: the premise, and not the conclusion.
  [[nodiscard]] Formula sought() const { return conclusion ? conjunction({premise, negation(*conclusion)}) : premise; }
};

/// Why a search ended.
enum class Stop : std::uint8_t {
  kDecided,
  kTimeout,
  kExhausted,  ///< with time left, since more would not help: the claim is too tight for the method
  kRealOnly,   ///< it holds in real arithmetic, and was not proved for the runtime
  kInterrupted,
  kOpenAssumption,  ///< it holds, but only if what lpcheck assumed is right
};

/// Unknown comes first so that an outcome never set proves nothing.
enum class QueryOutcome : std::uint8_t {
  kUnknown,
  kSat,
  kUnsat,
  kProved,
  kRefuted,
  kVacuous,
  kContradicted,  ///< proved within the domain, yet recorded steps break the conclusion
};

}  // namespace lpcheck
