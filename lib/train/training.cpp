#include "lib/train/training.hpp"

namespace lpcheck {

Policy train_policy(const Task& task, const TrainingSettings& settings, TrainingState state,
                    const TrainingObserver& observe) {
  const auto method = settings.method == TrainingSettings::Method::kPpo ? train_ppo : train_by_imitation;
  return method(task, settings, std::move(state), observe);
}

std::map<std::string, std::string> provenance_of(const Task& task, const TrainingSettings& settings) {
  std::map<std::string, std::string> provenance = settings.described();
  provenance.insert(task.variant.begin(), task.variant.end());
  return provenance;
}

}  // namespace lpcheck
