#pragma once

#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "frontends/commands/declaration/shared_options.hpp"
#include "lib/train/settings.hpp"

namespace lpcheck {

/// A task, a preset of settings, and the options that override it.
class TrainingOptions {
 public:
  void declare(Options& options);

  [[nodiscard]] TrainingSettings settings() const;
  [[nodiscard]] Task task() const;

 private:
  EnvironmentRequest environment_;
  TaskOptions task_options_;
  std::string preset_ = "default";
  std::optional<std::uint64_t> steps_;
  std::optional<double> learning_rate_;
  double conflict_weight_ = 0;
  std::optional<std::uint64_t> features_;
  std::optional<std::uint64_t> inter_;
  std::optional<std::uint64_t> hidden_;
  std::vector<std::uint64_t> wiring_;
};

/// For help: a default that depends on the task, as `(default 4; halfcheetah 10, driving 8)`.
std::string defaults_by_task(const std::function<std::string(const std::string& task)>& value_for);
/// The same for the episodes that judge a policy.
std::string default_evaluation_episodes();

}  // namespace lpcheck
