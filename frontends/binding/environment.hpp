#pragma once

#include <optional>
#include <string>
#include <variant>

#include "frontends/binding/binder.hpp"
#include "lib/train/simulator.hpp"

namespace lpcheck {

/// What `--env` names: a bundled task, a robot's file, a Gymnasium id or a Python function, as text; a robot's file
/// that is loaded already; or a caller's own environment.
using NamedEnvironment = std::variant<std::string, ProgramFile, Task>;

/// What a text may name.
enum class EnvironmentKind : std::uint8_t { kBundled, kRobot, kPython };
/// It is an InputError if the text has none of the forms.
EnvironmentKind environment_kind(const std::string& name);

struct EnvironmentRequest {
  /// By default, the bundled task that the policy was trained in.
  std::optional<NamedEnvironment> named;
  /// An MJCF file, for halfcheetah.
  std::optional<std::string> model;

  /// Set if a bundled task is named.
  [[nodiscard]] std::optional<std::string> bundled() const;
  /// Set if a robot is named.
  [[nodiscard]] std::optional<ProgramFile> robot() const;
};

/// The one place where a name becomes a task. `network` may be null. Its `--state` names the observation of a Python
/// environment.
Task open_environment(const EnvironmentRequest& request, const NetworkRequest* network, TaskOptions options = {});

/// It is an InputError if the network is told of other states than the task gives.
void require_own_states(const NetworkRequest& network, const Task& task);
/// Whether the network's states or observation, which are meant for a log, are over the task's states, and give other
/// inputs than the task does.
bool contradicts_environment(const NetworkRequest& network, const Task& task);
/// It is an InputError if one observation cannot feed both, since they take its parts in different orders.
void require_same_inputs(const PolicyFile& first, const PolicyFile& second);

/// A task's steps as a trace, with what feeds a network from its columns.
struct SimulatedTrace {
  SimulatedTrace(const std::string& name, const Task& task, const Steps& steps);
  /// Ties the policy to the columns.
  void feed(NetworkRequest& network) const;

  TraceSource source;
  /// Nothing for a bundled task, whose states give its observation.
  std::optional<std::string> inputs;
};

/// Keeps the simulator that is opened on this thread while it exists, so that no command has to pass it on to its
/// result.
class SimulatorLog {
 public:
  SimulatorLog();
  ~SimulatorLog();
  SimulatorLog(const SimulatorLog&) = delete;
  SimulatorLog& operator=(const SimulatorLog&) = delete;

  static void note(const Task& task);
  [[nodiscard]] static std::optional<SimulatorVersion> so_far();

 private:
  std::optional<SimulatorVersion> version_;
  SimulatorLog* outer_;
};

}  // namespace lpcheck
