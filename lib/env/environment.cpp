#include "lib/env/environment.hpp"

#include <algorithm>

#include "lib/env/classic_control.hpp"
#include "lib/support/error.hpp"
#include "lib/support/text.hpp"

namespace lpcheck {
namespace {

const std::vector<Task>& bundled_tasks() {
  static const std::vector<Task> tasks{{"pendulum",
                                        {"theta", "theta_dot"},
                                        3,
                                        1,
                                        false,
                                        2,
                                        [] { return std::make_unique<Pendulum>(); },
                                        "cos(theta),sin(theta),theta_dot",
                                        "theta=-3.1416:3.1416,theta_dot=-8:8"},
                                       {"cartpole",
                                        {"x", "x_dot", "theta", "theta_dot"},
                                        4,
                                        2,
                                        true,
                                        0,
                                        [] { return std::make_unique<CartPole>(); },
                                        "x,x_dot,theta,theta_dot",
                                        "x=-2.4:2.4,x_dot=-2:2,theta=-0.21:0.21,theta_dot=-2:2"}};
  return tasks;
}

}  // namespace

std::vector<double> Task::action_for(std::vector<double> output) const {
  if (std::ranges::any_of(output, [](double value) { return std::isnan(value); })) refuse("the policy's action is NaN");
  if (discrete && output.size() == actions)
    return {static_cast<double>(std::ranges::max_element(output) - output.begin())};
  if (output.size() != (discrete ? 1 : actions))
    refuse("the policy has {}, but {} needs {}", counted(output.size(), "output"), name, actions);
  if (discrete && (output[0] != std::floor(output[0]) || output[0] < 0 || output[0] >= static_cast<double>(actions))) {
    refuse("the policy's output {} is not one of the {} choices of {}", output[0], actions, name);
  }
  for (double& value : output) value = discrete ? value : std::clamp(value, -action_limit, action_limit);
  return output;
}

std::vector<std::string> task_names() {
  std::vector<std::string> names;
  for (const Task& task : bundled_tasks()) names.push_back(task.name);
  return names;
}

const Task& find_task(const std::string& name) {
  const auto found = std::ranges::find(bundled_tasks(), name, &Task::name);
  if (found == bundled_tasks().end())
    refuse("unknown environment {}{} (there are {})", quote(name), suggestion(name, task_names()),
           abridge(task_names()));
  return *found;
}

}  // namespace lpcheck
