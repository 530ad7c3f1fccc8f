#include <algorithm>

#include "lib/env/classic_control.hpp"
#include "lib/env/driving.hpp"
#include "lib/env/environment.hpp"
#include "lib/env/halfcheetah.hpp"
#include "lib/support/error.hpp"
#include "lib/support/text.hpp"

namespace lpcheck {
namespace {

/// An eighth of the paper's size, less a row, which is enough to see the lane and trains in a minute.
constexpr CameraSize kDefaultCamera{24, 40};

Task pendulum_task() {
  return {.name = "pendulum",
          .state_names = {"theta", "theta_dot"},
          .observations = 3,
          .actions = 1,
          .action_limit = 2,
          .make = [] { return std::make_unique<Pendulum>(); },
          .observation_map = "cos(theta),sin(theta),theta_dot",
          .state_box = "theta=-3.1416:3.1416,theta_dot=-8:8"};
}

Task cartpole_task() {
  return {.name = "cartpole",
          .state_names = {"x", "x_dot", "theta", "theta_dot"},
          .observations = 4,
          .actions = 2,
          .discrete = true,
          .action_limit = 0,
          .make = [] { return std::make_unique<CartPole>(); },
          .observation_map = "x,x_dot,theta,theta_dot",
          .state_box = "x=-2.4:2.4,x_dot=-2:2,theta=-0.21:0.21,theta_dot=-2:2"};
}

/// The model is compiled only once an environment is wanted, so the rest of the task is known without MuJoCo.
Task halfcheetah_task() {
  // The root, then the thigh, shin and foot at the back and at the front. The ranges hold a running cheetah.
  const std::vector<std::pair<std::string, std::string>> ranges{
      {"h_R", "-0.3:0.3"},        {"theta_R", "-0.6:0.6"},    {"theta_TB", "-0.52:1.05"}, {"theta_SB", "-0.785:0.785"},
      {"theta_FB", "-0.4:0.785"}, {"theta_TF", "-1:0.7"},     {"theta_SF", "-1.2:0.87"},  {"theta_FF", "-0.5:0.5"},
      {"x_R_dot", "-1:12"},       {"h_R_dot", "-3:3"},        {"theta_R_dot", "-5:5"},    {"theta_TB_dot", "-25:25"},
      {"theta_SB_dot", "-25:25"}, {"theta_FB_dot", "-25:25"}, {"theta_TF_dot", "-25:25"}, {"theta_SF_dot", "-25:25"},
      {"theta_FF_dot", "-25:25"}};
  std::vector<std::string> names;
  std::vector<std::string> sides;
  for (const auto& [name, range] : ranges) {
    names.push_back(name);
    sides.push_back(name + '=' + range);
  }
  return {.name = "halfcheetah",
          .state_names = names,
          .observations = names.size(),
          .actions = HalfCheetah::kMotors,
          .make = [] { return std::make_unique<HalfCheetah>(cheetah_body()); },
          .observation_map = join(names, ","),
          .state_box = join(sides, ","),
          .evaluation_episodes = 20,
          .ccp_alpha = 0.001};
}

Task driving_task(CameraSize camera) {
  return {.name = "driving",
          .state_names = {"v", "delta", "d", "dl", "mu", "kappa"},
          .observations = camera.values(),
          .actions = 2,
          .make = [camera] { return std::make_unique<Driving>(camera); },
          .camera = camera,
          .variant = {{"camera", camera.text()}},
          .evaluation_episodes = 20};
}

const std::vector<Task>& bundled_tasks() {
  static const std::vector<Task> tasks{pendulum_task(), cartpole_task(), halfcheetah_task(),
                                       driving_task(kDefaultCamera)};
  return tasks;
}

}  // namespace

std::vector<std::string> task_names() {
  std::vector<std::string> names;
  for (const Task& task : bundled_tasks()) names.push_back(task.name);
  return names;
}

bool is_bundled_task(const std::string& name) { return std::ranges::count(bundled_tasks(), name, &Task::name) > 0; }

const Task& find_task(const std::string& name) {
  const auto found = std::ranges::find(bundled_tasks(), name, &Task::name);
  if (found == bundled_tasks().end())
    refuse("unknown environment {}{} (there are {})", quote(name), suggestion(name, task_names()),
           abridge(task_names()));
  return *found;
}

Task make_task(const std::string& name, const TaskOptions& options) {
  Task task = find_task(name);
  if (options.camera && !task.camera) refuse("{} has no camera whose size could be set; only driving has", name);
  if (options.model && name != "halfcheetah") refuse("{} has no MuJoCo model to replace; only halfcheetah has", name);
  if (options.camera) return driving_task(CameraSize::parse(*options.camera));
  if (name != "halfcheetah") return task;
  const std::shared_ptr<const PhysicsModel> body = cheetah_body(options.model);
  task.make = [body] { return std::make_unique<HalfCheetah>(body); };
  task.simulator = body->version();
  if (options.model) task.variant["model"] = body->fingerprint();
  return task;
}

std::vector<std::string> condition_names() { return {"light", "texture", "bends", "pushes"}; }

Task under_conditions(Task task, std::span<const std::string> conditions) {
  if (conditions.empty()) return task;
  if (!task.camera) refuse("--conditions: {} has none; only driving has", task.name);
  const std::vector<std::string> known = condition_names();
  for (const std::string& name : conditions) {
    if (std::ranges::count(known, name) == 0)
      refuse("--conditions: {} is unknown{}; there are {}", quote(name), suggestion(name, known), abridge(known));
  }
  const auto has = [&](const char* name) { return std::ranges::count(conditions, name) > 0; };
  const DrivingConditions chosen{has("light"), has("texture"), has("bends"), has("pushes")};
  task.make = [camera = *task.camera, chosen] { return std::make_unique<Driving>(camera, chosen); };
  return task;
}

}  // namespace lpcheck
