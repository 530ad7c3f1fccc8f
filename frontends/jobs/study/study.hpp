#pragma once

#include <functional>
#include <string>
#include <vector>

#include "frontends/jobs/sweep/summary.hpp"
#include "frontends/jobs/train/train.hpp"

namespace lpcheck {

struct StudyRequest {
  /// For every run, but for its architecture and seed.
  TrainingSettings settings;
  std::vector<std::string> architectures;
  std::size_t seeds = 5;
  /// Recorded to fit on; as many fresh ones are scored.
  std::size_t episodes = 0;
  /// Holds the policies and checkpoints, from which a repeated study goes on.
  std::string directory;
  std::optional<double> timeout;
  /// Told of each finished run, one at a time.
  std::function<void(const std::string& run, double mean_return)> progress;
};

struct StudyResult {
  struct Row {
    std::string architecture;
    Spread returns;
    Summary summary;
  };
  std::string task;
  std::size_t seeds = 0;
  std::size_t episodes = 0;
  std::vector<Row> rows;
  Status status = Status::kPass;
};

StudyResult study(const Task& task, const StudyRequest& request);

}  // namespace lpcheck
