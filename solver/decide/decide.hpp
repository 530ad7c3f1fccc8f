#pragma once

#include <functional>
#include <span>
#include <string>

#include "lib/interpret/judge.hpp"
#include "lib/support/deadline.hpp"
#include "solver/z3/question.hpp"

/// The one place where searches become a verdict. A feed-forward network, a recurrent one, a policy of rules, a
/// program and a closed loop each only answer "find a state where this holds".
namespace lpcheck {

/// What came of one search. The system keeps its own witness.
struct Searched {
  Verdict verdict = Verdict::kUnknown;
  /// Why the verdict is unknown, if it is.
  Stop stop = Stop::kTimeout;

  /// What a search in real arithmetic shows, where that for the runtime was left open.
  [[nodiscard]] Searched for_runtime() const {
    return verdict == Verdict::kUnsat ? Searched{Verdict::kUnknown, Stop::kRealOnly} : *this;
  }
};

/// The share of its time that a search for a runtime takes, if it cannot tell whether rounding is in its way. The rest
/// is for the same search in real arithmetic.
inline constexpr double kShareForRuntime = 0.85;

/// What a search is for. Only a witness is shown to the user, so only that is worth making readable.
enum class Seeking : bool { kWitness, kPremise };

using Finder = std::function<Searched(const Formula& formula, Seeking seeking)>;

struct Decided {
  QueryOutcome outcome = QueryOutcome::kUnknown;
  Stop stop = Stop::kDecided;

  /// Of a question without a conclusion, which is one search.
  [[nodiscard]] Searched as_search() const {
    if (outcome == QueryOutcome::kUnknown) return {Verdict::kUnknown, stop};
    return {outcome == QueryOutcome::kSat ? Verdict::kSat : Verdict::kUnsat};
  }
};

/// A claim is proved only if no state breaks it and some state is shown to meet its premise. If that is left open, so
/// is the claim.
Decided decide(const Question& question, const Finder& find);

/// Whether any values of its variables satisfy the formula.
Verdict find_values(const Formula& formula, const Deadline& deadline);
/// Whether some values of the responses and actions would break a claim. If none would, no policy can, and a proof
/// says nothing of the one at hand. `domain` is what is known of the states, and of an action that is a choice.
Verdict could_be_broken(const Question& claim, const Formula& domain, const Deadline& deadline);

}  // namespace lpcheck
