#pragma once

#include <functional>
#include <optional>

#include "lib/env/environment.hpp"
#include "lib/policy/policy.hpp"
#include "lib/train/settings.hpp"
#include "lib/train/training_state.hpp"

namespace lpcheck {

struct TrainingProgress {
  std::uint64_t steps = 0;
  std::uint64_t total_steps = 0;
  /// Of the exploring policy's episodes that ended in the last batch, if any did.
  std::optional<double> mean_return;
  /// In imitation, the root mean square error of the last batch's actions.
  std::optional<double> error;
};

/// Told of each batch. Training that starts from the state given here goes on exactly as this run does.
using TrainingObserver = std::function<void(const TrainingProgress& progress, const TrainingState& state)>;

/// Trains by the settings' method, one of the two below. `state` is empty for a new run.
Policy train_policy(const Task& task, const TrainingSettings& settings, TrainingState state = {},
                    const TrainingObserver& observe = {});

/// Proximal policy optimisation with generalised advantage estimation, in single precision.
Policy train_ppo(const Task& task, const TrainingSettings& settings, TrainingState state = {},
                 const TrainingObserver& observe = {});

/// Fits a policy's actions to the task's demonstrations by least squares, in single precision. With a camera, the
/// policy starts with the paper's convolutional network, and its images are augmented.
Policy train_by_imitation(const Task& task, const TrainingSettings& settings, TrainingState state = {},
                          const TrainingObserver& observe = {});

/// What a policy that is trained so will say of how it was made.
std::map<std::string, std::string> provenance_of(const Task& task, const TrainingSettings& settings);

}  // namespace lpcheck
