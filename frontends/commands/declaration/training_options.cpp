#include "frontends/commands/declaration/training_options.hpp"

#include "lib/support/error.hpp"
#include "lib/support/text.hpp"

namespace lpcheck {

std::string defaults_by_task(const std::function<std::string(const std::string& task)>& value_for) {
  const std::string usual = value_for(task_names().front());
  std::vector<std::string> others;
  for (const std::string& task : task_names()) {
    if (value_for(task) != usual) others.push_back(task + ' ' + value_for(task));
  }
  return fmt::format("(default {}{}{})", usual, others.empty() ? "" : "; ", join(others, ", "));
}

std::string default_evaluation_episodes() {
  return defaults_by_task([](const std::string& task) { return std::to_string(find_task(task).evaluation_episodes); });
}

void TrainingOptions::declare(Options& options) {
  const auto sizes = [&](const std::string& task) { return TrainingSettings::preset(preset_, task).sizes; };
  const auto size = [&](std::size_t NetworkSizes::*member) {
    return defaults_by_task([&](const std::string& task) { return std::to_string(sizes(task).*member); });
  };
  add_environment(options, environment_, "The task").required();
  add_model(options, environment_.model);
  options.add("camera", "HxW", task_options_.camera, "For driving: the image's size (default: the preset's)");
  options.add("preset", "PRESET", preset_, "Our settings, or those of the paper").one_of({"default", "paper"});
  options.add("steps", "N", steps_, "Steps of experience, rounded up to whole batches");
  options.add("learning-rate", "R", learning_rate_, "Adam's first rate");
  options.add("conflict-weight", "W", conflict_weight_,
              "Train the neurons to agree with their rules, as repair does; try 1");
  options.add("features", "N", features_,
              "A dense layer of this size first; 0 for none " + size(&NetworkSizes::features));
  options.add("inter", "N", inter_,
              "The layer before the cell, or an NCP's interneurons " + size(&NetworkSizes::inter));
  options.add("hidden", "N", hidden_, "The interpreted layer " + size(&NetworkSizes::neurons));
  options.add("wiring", "A,B,C,D", wiring_,
              "An NCP's sensory fan-out, inter fan-out, recurrent synapses and motor fan-in " +
                  defaults_by_task([&](const std::string& task) {
                    const auto [features, inter, neurons, sensory, fan_out, recurrent, motor] = sizes(task);
                    return fmt::format("{},{},{},{}", sensory, fan_out, recurrent, motor);
                  }));
}

TrainingSettings TrainingOptions::settings() const {
  TrainingSettings chosen = TrainingSettings::preset(preset_, environment_.bundled().value_or("this environment"));
  chosen.steps = steps_.value_or(chosen.steps);
  chosen.conflict_weight = conflict_weight_;
  if (learning_rate_) {
    chosen.learning_rate = *learning_rate_;
    chosen.ncp_rate_factor = 1;
  }
  NetworkSizes& sizes = chosen.sizes;
  sizes.features = features_.value_or(sizes.features);
  sizes.inter = inter_.value_or(sizes.inter);
  sizes.neurons = hidden_.value_or(sizes.neurons);
  if (wiring_.empty()) return chosen;
  if (wiring_.size() != 4) refuse("--wiring takes four numbers, such as 4,3,2,3");
  sizes = {sizes.features, sizes.inter, sizes.neurons, wiring_[0], wiring_[1], wiring_[2], wiring_[3]};
  return chosen;
}

Task TrainingOptions::task() const {
  TaskOptions options = task_options_;
  if (preset_ == "paper" && environment_.bundled() == "driving" && !options.camera) options.camera = "200x320";
  Task task = open_environment(environment_, nullptr, options);
  if (task.is_callers)
    refuse("training steps many environments at once, so --env takes a Gymnasium id or MODULE:FUNCTION, and no object");
  if (!task.has_rewards || task.observations == 0)
    refuse("{}: to train in, a plant needs a reward and an observe line", task.name);
  return task;
}

}  // namespace lpcheck
