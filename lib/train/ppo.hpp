#pragma once

#include "lib/train/training.hpp"

namespace lpcheck {

/// Proximal policy optimisation with generalised advantage estimation, in single precision. `state` is empty for a
/// new run.
Policy train_ppo(const Task& task, const TrainingSettings& settings, TrainingState state = {},
                 const TrainingObserver& observe = {});

}  // namespace lpcheck
