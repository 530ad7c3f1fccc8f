#include "frontends/binding/environment.hpp"

#include <algorithm>
#include <cmath>
#include <utility>

#include "frontends/binding/robot/robot_binding.hpp"
#include "frontends/formats/python/environment.hpp"
#include "frontends/io/read_files.hpp"
#include "lib/learning/step_source.hpp"
#include "lib/network/outputs.hpp"
#include "lib/support/error.hpp"
#include "lib/support/text.hpp"

namespace lpcheck {
namespace {

thread_local SimulatorLog* innermost_simulator_log = nullptr;

bool is_gymnasium_id(const std::string& name) {
  const std::size_t version = name.find_last_not_of("0123456789");
  return version != name.size() - 1 && name.substr(0, version + 1).ends_with("-v");
}

/// A policy's own file can name only a bundled task. Any other name would run whatever the file's maker chose.
std::string own_task_of(const PolicyFile& file, const EnvironmentRequest& request) {
  if (file.policy.environment.empty())
    refuse("{}: the file does not say its environment; give --env ({})", file.name, abridge(task_names()));
  if (!is_bundled_task(file.policy.environment))
    refuse("{}: it was trained in {}, which is no bundled task; give that with --env", file.name,
           printable(file.policy.environment));
  if (!request.model && file.policy.provenance.contains("model"))
    refuse("{}: it was trained on a model of your own; give it with --model, or --env for the bundled one", file.name);
  return file.policy.environment;
}

Task open_python(const std::string& name, const NetworkRequest* network) {
  Task task = python_task(name);
  if (network == nullptr || !network->mapping.states) return task;
  const std::vector<std::string> given = split_list(*network->mapping.states);
  if (given.size() == task.observations) task.state_names = given;
  return task;
}

Task open_task(const EnvironmentRequest& request, const NetworkRequest* network, TaskOptions options) {
  const PolicyFile* file = network != nullptr ? &network->policy : nullptr;
  if (const std::optional<std::string> name = request.named ? request.bundled() : own_task_of(*file, request)) {
    if (file != nullptr && find_task(*name).camera && file->policy.provenance.contains("camera"))
      options.camera = file->policy.provenance.at("camera");
    if (request.model) ReadFiles::note(*request.model);
    options.model = request.model;
    return make_task(*name, options);
  }
  if (request.model || options.camera)
    refuse("--model is for halfcheetah and --camera for driving; a robot's plant names its own model");
  if (const std::optional<ProgramFile> robot = request.robot()) return bind_robot(*robot, file);
  if (const auto* own = std::get_if<Task>(&*request.named)) return *own;
  return open_python(std::get<std::string>(*request.named), network);
}

/// Whether the expressions give the environment's own observation, throughout an episode of the policy.
bool is_observed_as(const std::string& expressions, const Policy& policy, const Task& task) {
  constexpr double kTolerance = 1e-4;
  const ObservationMap map = parse_observation(expressions, task.state_names);
  if (map.graph.width(map.observation) != policy.graph.inputs() || policy.graph.inputs() != task.observations)
    return false;
  const Steps steps = run_episodes(task, policy, {1, 0});
  const auto is_near = [](double x, double y) { return std::abs(x - y) <= kTolerance * (1 + std::abs(x)); };
  return std::ranges::equal(
      evaluate_slots(map.graph, slots_of_node(map.graph, map.observation), steps.states), steps.observations,
      [&](const auto& mapped, const auto& given) { return std::ranges::equal(mapped, given, is_near); });
}

}  // namespace

EnvironmentKind environment_kind(const std::string& name) {
  if (is_bundled_task(name)) return EnvironmentKind::kBundled;
  if (is_program_path(name)) return EnvironmentKind::kRobot;
  if (name.find(':') != std::string::npos || is_gymnasium_id(name)) return EnvironmentKind::kPython;
  if (has_extension(name, ".xml"))
    refuse(
        "--env: a model does not say how a policy drives it; lpcheck init --policy POLICY --model {} drafts a file "
        "that does",
        shell_word(printable(name)));
  refuse(
      "--env: expected one of {}, a robot's .lp file, a Gymnasium id such as Hopper-v5, or MODULE:FUNCTION, found {}",
      join(task_names(), ", "), quote(name));
}

std::optional<std::string> EnvironmentRequest::bundled() const {
  const std::string* name = named ? std::get_if<std::string>(&*named) : nullptr;
  return name != nullptr && is_bundled_task(*name) ? std::optional(*name) : std::nullopt;
}

std::optional<ProgramFile> EnvironmentRequest::robot() const {
  if (!named || std::holds_alternative<Task>(*named)) return std::nullopt;
  const auto* name = std::get_if<std::string>(&*named);
  if (name == nullptr) note_kept_open(std::get<ProgramFile>(*named));
  if (name == nullptr) return std::get<ProgramFile>(*named);
  return environment_kind(*name) == EnvironmentKind::kRobot ? std::optional(load_program(*name)) : std::nullopt;
}

Task open_environment(const EnvironmentRequest& request, const NetworkRequest* network, TaskOptions options) {
  Task task = open_task(request, network, std::move(options));
  SimulatorLog::note(task);
  return task;
}

void require_own_states(const NetworkRequest& network, const Task& task) {
  const StateMapping& mapping = network.mapping;
  const std::vector<std::string> states = mapping.states ? split_list(*mapping.states) : task.state_names;
  // A caller may name the states of a network for its proofs, and not those of the environment.
  const bool renames = task.is_callers && !std::ranges::is_permutation(states, task.state_names);
  if (!mapping.observation && (states == task.state_names || renames)) return;
  if (task.is_callers && mapping.observation && is_observed_as(*mapping.observation, network.policy.policy, task))
    return;
  refuse("{} gives its own state and observation ({}); --state and --observation go with --trace", task.name,
         abridge(task.state_names));
}

bool contradicts_environment(const NetworkRequest& network, const Task& task) {
  const StateMapping& mapping = network.mapping;
  if (network.policy.rules || task.camera) return false;
  if (!mapping.observation) {
    const std::vector<std::string> states = split_list(mapping.states.value_or(""));
    return states != task.state_names && std::ranges::is_permutation(states, task.state_names);
  }
  const auto is_of_task = [&](const std::string& name) { return std::ranges::count(task.state_names, name) > 0; };
  return std::ranges::all_of(parse_observation(*mapping.observation, {}).states, is_of_task) &&
         !is_observed_as(*mapping.observation, network.policy.policy, task);
}

void require_same_inputs(const PolicyFile& first, const PolicyFile& second) {
  const std::vector<std::string> before = first.binding.input_names();
  const std::vector<std::string> after = second.binding.input_names();
  if (before.size() < 2 || after.size() < 2 || before == after) return;
  refuse(
      "{} takes the inputs {} and {} takes {}, but an environment feeds both alike; give them the same names, and "
      "one order with --inputs",
      first.name, abridge(before), second.name, abridge(after));
}

SimulatedTrace::SimulatedTrace(const std::string& name, const Task& task, const Steps& steps) {
  const bool has_own_inputs = !task.is_bundled && steps.states != steps.observations;
  source.tables = {as_table(name, task.state_names, steps, has_own_inputs ? steps.observations : Rows(), "input_")};
  if (!task.is_bundled)
    inputs = literal_list(has_own_inputs ? numbered_names("input_", task.observations) : task.state_names);
}

void SimulatedTrace::feed(NetworkRequest& network) const {
  network.mapping = {.states = network.policy.rules ? std::nullopt : inputs};
  network.action_columns = "none";
}

SimulatorLog::SimulatorLog() : outer_(std::exchange(innermost_simulator_log, this)) {}

SimulatorLog::~SimulatorLog() { innermost_simulator_log = outer_; }

void SimulatorLog::note(const Task& task) {
  if (innermost_simulator_log != nullptr && task.simulator) innermost_simulator_log->version_ = task.simulator;
}

std::optional<SimulatorVersion> SimulatorLog::so_far() {
  return innermost_simulator_log != nullptr ? innermost_simulator_log->version_ : std::nullopt;
}

}  // namespace lpcheck
