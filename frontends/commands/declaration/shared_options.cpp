#include "frontends/commands/declaration/shared_options.hpp"

#include <algorithm>

#include "frontends/commands/declaration/project.hpp"
#include "frontends/io/read_files.hpp"
#include "lib/comparison/behaviour.hpp"
#include "lib/support/error.hpp"
#include "lib/support/text.hpp"

namespace lpcheck {
namespace {

constexpr std::size_t kMostHistory = 1'000'000;

/// A policy that is loaded already, with those roles added that it left open. A project's file may give some.
PolicyFile with_roles(const PolicyFile& file, const BindingOptions& given) {
  BindingOptions roles = file.onnx ? file.onnx->options : BindingOptions();
  const auto adds = [&](auto role) {
    if (!(roles.*role)) roles.*role = given.*role;
    return !(given.*role) || roles.*role == given.*role;
  };
  if (!file.onnx ||
      !(adds(&BindingOptions::layer) && adds(&BindingOptions::action) && adds(&BindingOptions::inputs) &&
        adds(&BindingOptions::memory) && adds(&BindingOptions::action_scale) && adds(&BindingOptions::no_batch)))
    refuse("{} is already loaded in another way; give its layer, action, inputs and memory to the Network", file.name);
  return file.files.empty() ? read_policy(file.onnx->bytes, file.name, std::nullopt, roles)
                            : load_policy(file.files.front(), roles);
}

}  // namespace

Option& ProgramOption::declare(Options& options, const std::string& name, std::string placeholder, std::string help) {
  return options.add({name, std::move(placeholder), std::move(help), Option::Type::kProgram,
                      [this](const Argument& value) { value_ = value; }});
}

ProgramFile ProgramOption::load() const {
  ProgramFile file = load_with_or_without_neurons();
  require_neurons(file);
  return file;
}

ProgramFile ProgramOption::load_with_or_without_neurons() const {
  if (path() != nullptr) return load_program(*path());
  note_kept_open(std::get<ProgramFile>(value_.value()));
  return std::get<ProgramFile>(*value_);
}

Option& PolicyOption::declare(Options& options, std::string help) {
  using Type = Option::Type;
  Option& policy = options.add(
      {"policy", "POLICY", std::move(help), Type::kPolicy, [this](const Argument& value) { value_ = value; }});
  declare_binding(options);
  declare_action_columns(options);
  return policy;
}

void PolicyOption::declare_action_columns(Options& options) {
  options
      .add("action-columns", "COLS", action_columns_,
           "The log's columns with this policy's actions; none if another policy drove it, or unlogged if this one did "
           "(default: by their usual names)")
      .as(Option::Type::kList);
  options.find("action-columns")->from_project(has_policy_and_trace);
}

void PolicyOption::declare_box(Options& options, const std::string& help) {
  box_option_ = &options.add("box", "x=LOW:HIGH,...", box, help).as(Option::Type::kMapping);
}

void PolicyOption::declare_states(Options& options) {
  add_state_mapping(options, mapping, "NAMES",
                    "The states in the order of the network's inputs (default: the program's)");
  declare_box(options, "The states' ranges (default: the program's); trace accepts the log's extent for the others");
}

void PolicyOption::declare_history(Options& options) {
  options.add("history", "STEPS", history_,
              "Only so many steps after a recurrent policy's reset (default: any number)");
}

std::optional<NetworkRequest> PolicyOption::load() const {
  if (history_ && !value_) refuse("--history needs --policy");
  if (history_ && (*history_ == 0 || *history_ > kMostHistory))
    refuse("--history is a number of steps from 1 to {}; found {}", with_commas(kMostHistory), *history_);
  const bool binds = binding_.layer || binding_.any_for_onnx();
  if (!value_) {
    if (binds || mapping.states || mapping.observation || box)
      refuse("--layer, --action, --state, --observation, --box and the other options of a network need --policy");
    return std::nullopt;
  }
  NetworkRequest request = request_for(*value_);
  request.history = history_;

  return request;
}

std::optional<NetworkRequest> PolicyOption::load_for(const EnvironmentRequest& environment) const {
  std::optional<NetworkRequest> request = load();
  if (!request || binding_.action || !std::holds_alternative<std::string>(*value_)) return request;
  // Another environment's size is known only once it is open, and its refusal then names --action.
  if (!environment.bundled()) return request;
  const Task& task = find_task(*environment.bundled());
  const PolicyFile& file = request->policy;
  if (task.discrete || file.binding.action_width != 2 * task.actions || !file.policy.environment.empty())
    return request;
  PolicyOption of_mean = *this;
  of_mean.binding_.action = fmt::format("[0:{}]", task.actions);
  NetworkRequest mean = of_mean.load().value();
  mean.policy.binding.assume(
      Assumption::Kind::kAction, "--action",
      fmt::format("it has twice the outputs that {} needs, which are taken as a mean and its spread; "
                  "--action '{}' confirms that, and another --action overrides it",
                  task.name, *of_mean.binding_.action));
  return mean;
}

NetworkRequest PolicyOption::request_for(const Argument& value) const {
  if (const auto* path = std::get_if<std::string>(&value)) return request_for(load_policy(*path, binding_));

  NetworkRequest request = std::get<NetworkRequest>(value);
  if (binding_.layer || binding_.any_for_onnx()) request.policy = with_roles(request.policy, binding_);
  std::ranges::for_each(request.policy.files, ReadFiles::note);
  if (mapping.states) request.mapping.states = mapping.states;
  if (mapping.observation) request.mapping.observation = mapping.observation;
  if (box) request.box = box;
  complete(request);
  return request;
}

NetworkRequest PolicyOption::request_for(PolicyFile file) const {
  NetworkRequest request{std::move(file), mapping, box};
  complete(request);
  return request;
}

void PolicyOption::complete(NetworkRequest& request) const {
  request.action_columns = action_columns_;
  if (arithmetic_ == "runtime" && request.policy.rules)
    refuse(
        "--arithmetic runtime: rules have no runtime until they are exported; verify what lpcheck export writes from "
        "{}",
        request.policy.name);
  if (arithmetic_) request.policy.binding.choose(arithmetic_ == "real" ? Arithmetic::kReal : Arithmetic::kRuntime);
  request.is_layer_named = binding_.layer || (request.policy.onnx && request.policy.onnx->options.layer);
  request.box_gives_order = box_option_ == nullptr || !box_option_->config_line;
}

void EpisodeOptions::declare(Options& options) {
  policy.declare(options, "A .policy or .onnx file").positional();
  add_environment(options, environment, "Where to run it (default: the task that it was trained in)");
  add_model(options, environment.model);
  options.add("conditions", "NAME,...", conditions,
              "For driving, what it has not been trained on: " + join(condition_names(), ", "));
  options.add("episodes", "N", plan.episodes, "How many episodes");
  options.add("seed", "N", plan.seed, "The seed of their starts");
  options.find("policy")->from_project();
  options.find("env")->from_project(lacks_steps);
}

void add_state_mapping(Options& options, StateMapping& mapping, const std::string& placeholder,
                       const std::string& help) {
  options.add("state", placeholder, mapping.states, help).as(Option::Type::kList).from_project(has_policy_without_task);
  options
      .add("observation", "EXPRESSIONS", mapping.observation,
           "The network's inputs in terms of the state, such as 'cos(theta),sin(theta),theta_dot'")
      .as(Option::Type::kList)
      .from_project(has_policy_without_task);
}

Option& add_environment(Options& options, EnvironmentRequest& environment, const std::string& purpose) {
  const auto set = [&environment](const Argument& value) {
    if (const auto* name = std::get_if<std::string>(&value)) {
      std::ignore = environment_kind(*name);
      environment.named = *name;
    } else if (const auto* file = std::get_if<ProgramFile>(&value)) {
      environment.named = *file;
    } else {
      environment.named = std::get<Task>(value);
    }
  };
  const std::string help =
      fmt::format("{}: a robot's .lp file, a Gymnasium id, MODULE:FUNCTION, or {}", purpose, join(task_names(), ", "));
  return options.add({"env", "ENV", help, Option::Type::kEnvironment, set}).one_of(task_names());
}

Option& add_return_tolerance(Options& options, std::optional<double>& tolerance) {
  const auto set = [&tolerance](const std::string& text) {
    read_value(text, "--max-return-loss", tolerance);
    if (!(*tolerance > 0 && *tolerance < 1)) refuse("--max-return-loss is a share of the return, above 0 and below 1");
  };
  return options
      .add_text("max-return-loss", "R",
                fmt::format("The share of the earlier policy's return that may be lost (default {})", kToleratedLoss),
                set)
      .as(Option::Type::kNumber);
}

Option& add_model(Options& options, std::optional<std::string>& model) {
  return options.add("model", "MODEL.xml", model, "For halfcheetah: your own MJCF file in place of the bundled model")
      .as(Option::Type::kPath);
}

Option& add_output(Options& options, const std::string& placeholder, std::optional<std::string>& path,
                   const std::string& help) {
  return options.add("output", placeholder, path, help).as(Option::Type::kOutput);
}

void add_tree_options(Options& options, ExtractionOptions& extraction) {
  options.add("max-depth", "N", extraction.tree.max_depth, "The most conditions in a rule");
  options.add("min-leaf", "FRACTION", extraction.tree.min_leaf, "The least share of steps in a rule");
  options.add("ccp-alpha", "A", extraction.tree.alpha, "Prune splits that explain less variance than this");
  options.flag("relative-alpha", extraction.relative_alpha, "Take --ccp-alpha as a share of each neuron's variance");
  options.group_from("max-depth", Option::Group::kTrees);
}

void add_allow(Options& options, std::vector<std::string>& lists, const std::string& kinds) {
  options
      .add_text("allow", "KINDS", "Faults that are only noted, and fail nothing: " + kinds,
                [&lists](const std::string& list) { lists.push_back(list); })
      .as(Option::Type::kList)
      .repeated();
}

void add_timeout(Options& options, std::optional<double>& timeout, std::string help) {
  const auto set = [&timeout](const std::string& text) {
    read_value(text, "--timeout", timeout);
    if (*timeout < 0) refuse("--timeout is a number of seconds, 0 or more");
  };
  options.add_text("timeout", "SECONDS", std::move(help), set).as(Option::Type::kNumber);
}

void add_solver_options(Options& options, SolverOptions& solver) {
  add_timeout(options, solver.timeout);
  options
      .add_text("engine", "ENGINE", "z3 sends every pair and joint program to Z3: slower, with the same answers",
                [&solver](const std::string& engine) { solver.engine = engine == "z3" ? Engine::kZ3 : Engine::kAuto; })
      .one_of({"auto", "z3"})
      .default_value = solver.engine == Engine::kZ3 ? "z3" : "auto";
}

void add_resampling_seed(Options& options, std::uint64_t& seed) {
  options.add("seed", "N", seed, "The seed of the resampling behind the intervals");
}

}  // namespace lpcheck
