#pragma once

#include <array>
#include <optional>
#include <string_view>
#include <vector>

#include "solver/check/measure.hpp"

namespace lpcheck {

struct SummaryMeasure {
  std::string_view key;
  std::string_view title;
  bool higher_is_better;
};

inline constexpr std::array<SummaryMeasure, 7> kSummaryMeasures{{
    {"variance", "variance", false},
    {"mig", "MIG", true},
    {"modularity", "modularity", true},
    {"path_accuracy", "path accuracy", true},
    {"conflict_rate", "conflict rate", false},
    {"pair_conflict_rate", "pair rate", false},
    {"size", "size", false},
}};

/// The values of one measure over several runs, leaving out those where it was undefined.
struct Spread {
  std::vector<double> values;

  [[nodiscard]] std::optional<double> mean() const;
  /// The sample standard deviation; nothing for fewer than two values.
  [[nodiscard]] std::optional<double> deviation() const;
};

/// The paper's measures over several runs, in the order of kSummaryMeasures.
struct Summary {
  std::array<Spread, kSummaryMeasures.size()> measures;

  void add(const Program& program, const Measurement& measurement);
};

}  // namespace lpcheck
