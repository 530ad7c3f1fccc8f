#pragma once

#include <array>
#include <functional>
#include <string>
#include <vector>

#include "frontends/workflows/train.hpp"
#include "lib/interpret/calibration.hpp"
#include "solver/check/summary.hpp"

namespace lpcheck {

struct StudyRequest {
  /// For every run, but for its architecture and seed.
  TrainingSettings settings;
  std::vector<std::string> architectures;
  std::size_t seeds = 5;
  std::uint64_t first_seed = 0;
  /// Each policy also drives under each of these alone, and under all at once.
  std::vector<std::string> conditions;
  /// Recorded to fit on; as many fresh ones are scored.
  std::size_t episodes = 0;
  /// Holds the policies and checkpoints, from which a repeated study goes on.
  std::string directory;
  std::optional<double> timeout;
  /// Told of each finished run, one at a time.
  std::function<void(const std::string& run, double mean_return)> progress;
};

/// The rules that a study calibrates, in the order of Row::calibrated.
inline constexpr std::array<std::pair<RuleShape, std::string_view>, 2> kStudiedShapes{
    {{RuleShape::kBoxes, "boxes"}, {RuleShape::kSlabs, "slabs"}}};

struct StudyResult {
  struct Calibrated {
    Spread joint_share;
    Spread containment;
  };
  struct Row {
    std::string architecture;
    Spread returns;
    Summary summary;
    std::array<Calibrated, kStudiedShapes.size()> calibrated;
    /// In the order of `conditions`.
    std::vector<Spread> harder_returns;
  };
  std::string task;
  std::size_t seeds = 0;
  std::uint64_t first_seed = 0;
  std::size_t episodes = 0;
  /// What the rules were calibrated to, and on how many episodes in all.
  double coverage = 0;
  std::size_t calibration_episodes = 0;
  /// Each as `--conditions` takes it.
  std::vector<std::string> conditions;
  std::vector<Row> rows;
  Status status = Status::kPass;
};

StudyResult study(const Task& task, const StudyRequest& request);

}  // namespace lpcheck
