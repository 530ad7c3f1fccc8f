#pragma once

#include <vector>

#include "lib/metrics/information.hpp"
#include "lib/metrics/score.hpp"

namespace lpcheck {

/// What the second pass over a trace must know from the first.
struct FitPlan {
  /// By neuron.
  std::vector<double> lowest;
  std::vector<double> highest;
  /// The units that are resampled: blocks of this many steps, or episodes if it is 0.
  std::uint64_t block_length = 0;
  /// Each unit's index among the non-empty units.
  std::vector<std::size_t> rank_of_unit;
  /// Units are divided among this many groups, each with its own sums. With no `count_groups`, MIG and modularity
  /// are not computed.
  std::size_t moment_groups = 0;
  std::size_t count_groups = 0;

  /// MIG and modularity cost the square of the number of neurons at each step, so they are planned only on request.
  static FitPlan of(const Program& program, const Score& score, bool with_information);
};

/// The sums of the second pass. All are whole numbers, so no order of adding them can change a result.
struct FitSums {
  __extension__ using Wide = unsigned __int128;
  /// The fixed-point value of a response at the top of its range.
  static constexpr double kOne = 0x1p44;

  struct Moments {
    std::uint64_t steps = 0;
    Wide sum = 0;
    Wide squares = 0;
  };

  std::uint64_t steps = 0;
  std::vector<std::vector<Moments>> moments;  ///< by group, then rule
  std::vector<std::vector<double>> counts;    ///< by group, in the program's count_layout()

  /// Adds the sums of other steps under the same plan.
  void merge(FitSums other);
};

CountLayout count_layout(const Program& program);

/// A step at which a neuron has no true rule, or two, is an InputError.
FitSums sum_fit(const Program& program, const Trace& trace, const FitPlan& plan);

[[noreturn]] void refuse_changed_trace(const std::string& place);

}  // namespace lpcheck
