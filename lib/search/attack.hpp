#pragma once

#include <span>
#include <vector>

#include "lib/network/tape.hpp"
#include "lib/search/cases.hpp"
#include "lib/support/deadline.hpp"
#include "lib/support/random.hpp"

namespace lpcheck {

/// A state, and how well it satisfies the best of some cases: that case's least excess of a sum over its level, in
/// units of the sum's spread over the box. Where the margin is positive, the case holds.
struct Candidate {
  std::vector<double> state;
  double margin = -kInfinity;
};

/// Looks for states at which a case holds, by following gradients. It runs in plain floating point, so it only suggests
/// witnesses. One thread at a time may use it. The graph and the cases must outlive it.
class Attack {
 public:
  /// How many states it takes at once.
  static constexpr std::size_t kBatch = 16;

  Attack(const Graph& graph, const Cases& cases, IntervalBox box);

  /// Anywhere in the box, with about half of its numbers at an end of their side if it is to lie on the faces.
  [[nodiscard]] Candidate random_start(Random& random, bool on_faces) const;
  /// Sets their margins.
  void measure(std::span<Candidate> candidates);
  /// Moves each to the best state that some gradient steps reach. The first step is a share of each side.
  void climb(std::span<Candidate> candidates, int steps, double first_step, const Deadline& deadline);
  /// Climbs from a state at which a case holds, and then comes back towards the middle of the box for as long as half
  /// of the margin is left, since the highest state is mostly on a face.
  [[nodiscard]] Candidate deepened(Candidate start, const Deadline& deadline);

 private:
  void evaluate(std::span<const Candidate> batch);
  [[nodiscard]] double excess(std::uint32_t constraint, std::size_t lane) const {
    return excesses_[constraint * kBatch + lane];
  }
  /// The margin, and the case that gives it.
  [[nodiscard]] std::pair<double, const Cases::Case*> best_case(std::size_t lane) const;
  void seed_gradient(const Cases::Case& members, double margin, std::size_t lane);
  void climb_together(std::span<Candidate> batch, int steps, double first_step, const Deadline& deadline);

  const Graph& graph_;
  const Cases& cases_;
  IntervalBox box_;
  Tape<double> tape_;
  /// By constraint.
  std::vector<double> spreads_;
  /// By constraint and lane, in units of the spread.
  std::vector<double> excesses_;
};

}  // namespace lpcheck
