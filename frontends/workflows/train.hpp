#pragma once

#include <functional>
#include <string>

#include "lib/train/training.hpp"

namespace lpcheck {

struct TrainRequest {
  TrainingSettings settings;
  /// The `.policy` to write. Until it is finished, a checkpoint is kept beside it.
  std::string output;
  /// Goes on from the checkpoint, or does nothing if the policy is finished. Either must have the same settings.
  bool resume = false;
  double checkpoint_seconds = 5;
  std::function<void(const TrainingProgress& progress)> progress;
};

Policy train(const Task& task, const TrainRequest& request);

}  // namespace lpcheck
