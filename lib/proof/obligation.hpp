#pragma once

#include <string>
#include <vector>

#include "lib/logic/box.hpp"
#include "lib/proof/box_checker.hpp"

/// A checker for saved proofs. It reads the graph and the formula for itself, and cannot see the prover's code.
namespace lpcheck::proof {

struct CheckResult {
  /// Unfinished comes first so that an outcome never set proves nothing.
  enum class Outcome : std::uint8_t { kUnfinished, kAccepted, kRejected };

  Outcome outcome = Outcome::kUnfinished;
  /// If it is rejected: the position of a node that is at fault, and why.
  std::size_t node = 0;
  std::string fault;
};

/// What a tree must show: that no state of a box makes a network satisfy a formula.
class Obligation {
 public:
  /// The box bounds every state, and `states` has them in the order of the network's inputs. It is an InputError, which
  /// says why, if the checker cannot take the network or the formula.
  Obligation(const Network& network, std::span<const std::string> states, Box box, const Formula& formula);

  [[nodiscard]] const Violation& violation() const { return violation_; }
  [[nodiscard]] const Equations& equations() const { return equations_; }
  /// The box within the formula's own bounds on single states, rounded outwards.
  [[nodiscard]] const std::vector<Range>& root() const { return root_; }

  [[nodiscard]] CheckResult check(const Tree& tree, const Deadline& deadline) const;

 private:
  Violation violation_;
  Equations equations_;
  std::vector<Range> root_;
};

}  // namespace lpcheck::proof
