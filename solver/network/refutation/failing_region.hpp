#pragma once

#include <vector>

#include "solver/network/claim.hpp"
#include "solver/network/refutation/violation_depth.hpp"

namespace lpcheck {

/// A box in which a claim fails, with ends that have few digits.
struct FailingBox {
  Box box;
  /// Every state of it that the problem assumes possible meets the premise and breaks the conclusion.
  bool is_proved = false;
  /// If that is not proved: how many fresh samples of it were drawn, and how many of them fail.
  std::size_t samples = 0;
  std::size_t failing_samples = 0;
};

/// Where a refuted claim fails. The boxes may overlap, and need not hold all of it.
struct FailingRegion {
  /// The problem's box within the premise's bounds.
  Box whole;
  /// The one that holds the most failing samples comes first.
  std::vector<FailingBox> boxes;
  /// The names of the samples' outputs.
  std::vector<std::string> outputs;
  /// Uniform in the whole, and how many of the failing ones the boxes hold.
  std::vector<SampledState> samples;
  std::size_t held_samples = 0;
  /// If few of those fail: more, from close to the witness.
  std::vector<SampledState> samples_near_witness;
};

struct RegionEffort {
  /// Samples are drawn until they have cost about so many multiplications, within fixed limits on their number.
  double multiplications = 0;
  /// For all the proofs that a box fails throughout.
  double seconds = 0;
};

/// Peels a box down to where the samples fail, tries to prove that it fails throughout, and repeats that on the samples
/// that are left.
FailingRegion failing_region(const NetworkProblem& problem, const Question& claim, const Point& witness,
                             const RegionEffort& effort);

}  // namespace lpcheck
