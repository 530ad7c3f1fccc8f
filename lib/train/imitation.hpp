#pragma once

#include "lib/train/training.hpp"

namespace lpcheck {

/// Fits a policy's actions to the task's demonstrations by least squares, in single precision. With a camera, the
/// policy starts with the paper's convolutional network, and its images are augmented. `state` is empty for a new run.
Policy train_by_imitation(const Task& task, const TrainingSettings& settings, TrainingState state = {},
                          const TrainingObserver& observe = {});

}  // namespace lpcheck
