#pragma once

#include <cstdint>
#include <string>

#include "lib/support/random.hpp"

/// Each trial draws a claim, puts it to one prover for at most so many seconds, and has the oracle judge the answer.
namespace lpcheck::campaign {

struct Trial {
  enum class Answer : std::uint8_t { kUnknown, kProved, kRefuted };

  Answer answer = Answer::kUnknown;
  bool is_known_false = false;
  /// Why the oracle rejects the answer, other than that a false claim was proved.
  std::string objection;

  static Trial of(bool is_proved, bool is_refuted, bool is_known_false) {
    return {is_proved ? Answer::kProved : is_refuted ? Answer::kRefuted : Answer::kUnknown, is_known_false};
  }
};

/// Branch and bound alone, so that no counterexample can hide a bound that is wrong.
Trial try_bounds(Random& random, double seconds);
Trial try_requirement(Random& random, double seconds);
/// A proof is made for one limit, and shown to the checker for another.
Trial try_saved_proof(Random& random, double seconds);
Trial try_volume(Random& random, double seconds);
Trial try_conflict_volume(Random& random, double seconds);
Trial try_difference(Random& random, double seconds);

Trial try_discrete_loop(Random& random, double seconds);
Trial try_continuous_loop(Random& random, double seconds);
Trial try_recurrent(Random& random, double seconds);

Trial try_float32_requirement(Random& random, double seconds);
Trial try_float32_saved_proof(Random& random, double seconds);
Trial try_float32_difference(Random& random, double seconds);
Trial try_float32_loop(Random& random, double seconds);
Trial try_float32_recurrent(Random& random, double seconds);

Trial try_conflict(Random& random, double seconds);
Trial try_rule_policy(Random& random, double seconds);

}  // namespace lpcheck::campaign
