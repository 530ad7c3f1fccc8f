#pragma once

#include <array>
#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "frontends/workflows/extract.hpp"
#include "solver/check/summary.hpp"

namespace lpcheck {

struct SweepRequest {
  /// Each of `trace.files.paths` is `FILE` or `NAME=FILE`; the files of one name are averaged together.
  /// The pruning and leaf size in `options` are those held fixed while the other varies.
  ExtractRequest extract;
  std::vector<double> alphas{0.001, 0.003, 0.01};
  std::vector<double> leaves{0.01, 0.1, 0.2};
  /// Fits on resampled episodes, for each trace and setting. With 0, one fit on the trace as it is.
  std::size_t refits = 5;
  std::uint64_t seed = 0;
  SolverOptions solver;
  std::function<void(const std::string& trace)> progress;
};

struct SweepResult {
  struct Setting {
    double alpha;
    double min_leaf;
    bool operator==(const Setting&) const = default;
  };
  struct Group {
    std::string name;
    std::vector<std::string> traces;
    std::vector<Summary> by_setting;
  };
  struct Ranking {
    /// For each setting, the groups from best to worst; empty where the measure is undefined for one.
    std::vector<std::vector<std::size_t>> orders;
    /// Whether no two groups change places between settings. Nothing where there is nothing to compare.
    std::optional<bool> holds;
    /// Whether, at every setting, neighbours in the order are further apart than their standard deviations together.
    bool beyond_spread = false;
  };

  std::vector<Setting> settings;
  std::vector<Group> groups;
  std::size_t refits = 0;
  std::array<Ranking, kSummaryMeasures.size()> rankings;
  Status status = Status::kPass;
};

SweepResult sweep(const SweepRequest& request);

}  // namespace lpcheck
