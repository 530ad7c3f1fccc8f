#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <utility>
#include <variant>
#include <vector>

#include "lib/env/image.hpp"
#include "lib/support/random.hpp"

namespace lpcheck {

/// On the ground, in metres.
struct Place {
  double x = 0;
  double y = 0;
};

/// A line to follow, and how far to either side of it is allowed.
struct Route {
  std::vector<Place> centre;
  double leeway = 0;
};

/// How an episode went, in a task that tells.
enum class Ending : std::uint8_t {
  kWell,
  kFailed,
  kUnstable,  ///< the simulation broke down, which is a failure too
};

/// A rate of failures depends on these as much as on the policy.
struct SimulatorVersion {
  std::string name;
  std::string version;
  std::vector<std::pair<std::string, std::variant<double, std::string>>> options;
};

/// One episodic control task. Training resumes by replaying actions, so given the draws of reset() it must be
/// deterministic. Every episode must end. Separate environments run on separate threads.
class Environment {
 public:
  struct StepResult {
    double reward = 0;
    bool terminated = false;  ///< the task itself ended
    bool truncated = false;   ///< time ran out
  };

  virtual ~Environment() = default;
  virtual void reset(Random& random) = 0;
  /// The action is within its limits, or is one element that holds the index of a choice.
  virtual StepResult step(std::span<const double> action) = 0;
  /// The columns that rules are written over.
  [[nodiscard]] virtual std::vector<double> state() const = 0;
  /// What the policy sees.
  [[nodiscard]] virtual std::vector<double> observation() const { return state(); }

  /// Once the episode is over.
  [[nodiscard]] virtual Ending ending() const { return Ending::kWell; }

  /// What a teacher would do now, in a task that is learnt by imitation.
  [[nodiscard]] virtual std::vector<double> demonstration() const { return {}; }
  /// In a task with a route to follow: this episode's route, where the robot is, and whether that is the end.
  [[nodiscard]] virtual Route route() const { return {}; }
  [[nodiscard]] virtual Place position() const { return {}; }
  [[nodiscard]] virtual bool has_arrived() const { return false; }
};

struct RobotPlant;

inline constexpr const char* kReturnWithoutRewards =
    "The plant has no reward, so a return counts the steps before a failure.";

/// A kind of environment: a bundled one, a user's robot, or one that runs outside lpcheck.
struct Task {
  std::string name;
  std::vector<std::string> state_names;
  std::size_t observations = 0;
  /// The size of a continuous action, or the number of choices.
  std::size_t actions = 0;
  bool discrete = false;
  /// Continuous actions are clipped to plus or minus this.
  double action_limit = 1;
  std::function<std::unique_ptr<Environment>()> make;

  /// As `--observation` and `--box` take them, for recording without the environment. They may be empty.
  std::string observation_map;
  std::string state_box;

  /// Set if the observation is an image, which the state alone does not give.
  std::optional<CameraSize> camera;
  /// How it differs from the plain task of its name. A policy keeps this in its provenance.
  std::map<std::string, std::string> variant;
  /// How many episodes judge a policy well enough.
  std::size_t evaluation_episodes = 100;
  /// The pruning that the paper uses on this task, where that is not the usual.
  std::optional<double> ccp_alpha;

  /// Only a bundled task is known by its name alone, so only such a name is ever looked up.
  bool is_bundled = true;
  /// A caller's environment is a single object, which only the caller's thread may use.
  bool is_callers = false;
  /// If there are any, each action's own limits, which may be infinite.
  std::vector<std::pair<double, double>> own_limits;
  /// A robot's plant need not give a reward, and then a return counts the steps before a failure.
  bool has_rewards = true;
  /// Null unless it is a user's robot, whose episodes can fail.
  std::shared_ptr<const RobotPlant> robot;
  std::optional<SimulatorVersion> simulator;

  [[nodiscard]] std::pair<double, double> limits_of(std::size_t action) const {
    return own_limits.empty() ? std::pair(-action_limit, action_limit) : own_limits[action];
  }
  /// The action that a network's output stands for: clipped, or the choice with the highest score. For a choice,
  /// a single output is the index itself.
  [[nodiscard]] std::vector<double> action_for(std::vector<double> output) const;
  /// Throws an InputError if an environment of this task gave an observation of another size.
  void require_declared_size(std::span<const double> observation) const;
};

/// Gymnasium's Pendulum-v1, CartPole-v1 and HalfCheetah-v5, and our own driving. An unknown name is an InputError.
const Task& find_task(const std::string& name);
std::vector<std::string> task_names();
bool is_bundled_task(const std::string& name);

/// What a user may change in a bundled task. The names are also the keys of Task::variant.
struct TaskOptions {
  std::optional<std::string> model;   ///< an MJCF file, for halfcheetah
  std::optional<std::string> camera;  ///< as `200x320`, for driving
};

/// An option that the task lacks is an InputError, and so is a task that this build cannot run.
Task make_task(const std::string& name, const TaskOptions& options);

/// Light, texture, bends and pushes.
std::vector<std::string> condition_names();
/// The driving task with all those conditions at once, for judging a policy. Any other task is an InputError, unless
/// there are none.
Task under_conditions(Task task, std::span<const std::string> conditions);

}  // namespace lpcheck
