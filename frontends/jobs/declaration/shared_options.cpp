#include "frontends/jobs/declaration/shared_options.hpp"

#include <algorithm>

#include "frontends/io/read_files.hpp"
#include "lib/support/error.hpp"
#include "lib/support/text.hpp"

namespace lpcheck {
namespace {

constexpr std::size_t kMostHistory = 1'000'000;

void narrow(TraceSource& source, const std::string& formula) {
  source.where = source.where ? fmt::format("({}) and ({})", *source.where, formula) : formula;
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
  return path() != nullptr ? load_program(*path()) : std::get<ProgramFile>(value_.value());
}

Option& PolicyOption::declare(Options& options, std::string help) {
  using Type = Option::Type;
  Option& policy = options.add(
      {"policy", "POLICY", std::move(help), Type::kPolicy, [this](const Argument& value) { value_ = value; }});
  declare_binding(options);
  return policy;
}

void PolicyOption::declare_binding(Options& options) {
  using Type = Option::Type;
  options.add("layer", "TENSOR", binding_.layer,
              "The layer to interpret (default: the last hidden one on the way to the action)");
  options.add("action", "TENSOR", binding_.action,
              "The ONNX tensor that is the action; also 'TENSOR[0:3]' or 'argmax(TENSOR)'");
  options.add("action-scale", "LOW:HIGH", binding_.action_scale, "What an output of -1 to 1 stands for, such as -2:2")
      .as(Type::kRanges);
  options
      .add("inputs", "NAMES", binding_.inputs,
           "The ONNX inputs in the order of the states (default: by name, or the model's order)")
      .as(Type::kList);
  options.add("memory", "IN=OUT,...", binding_.memory, "Which ONNX outputs feed which inputs at the next step, or none")
      .as(Type::kMapping);
  options.flag("no-batch", binding_.no_batch, "Take the inputs' fixed first dimension as part of one observation");
}

void PolicyOption::declare_states(Options& options) {
  options
      .add("state", "NAMES", mapping.states, "The states in the order of the network's inputs (default: the program's)")
      .as(Option::Type::kList);
  add_observation(options, mapping);
  options.add("box", "x=LOW:HIGH,...", box, "The states' ranges (default: the program's, or else the trace's extent)")
      .as(Option::Type::kMapping);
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

std::optional<NetworkRequest> PolicyOption::load_for(const std::optional<std::string>& environment) const {
  std::optional<NetworkRequest> request = load();
  if (!request || !environment || binding_.action || !std::holds_alternative<std::string>(*value_)) return request;
  const Task& task = find_task(*environment);
  const PolicyFile& file = request->policy;
  if (task.discrete || file.binding.action_width != 2 * task.actions || !file.policy.environment.empty())
    return request;

  PolicyOption of_mean = *this;
  of_mean.binding_.action = fmt::format("[0:{}]", task.actions);
  NetworkRequest mean = of_mean.load().value();
  mean.policy.binding.guess(
      "--action", fmt::format("it has twice the outputs that {} needs, which are taken as a mean and its spread; "
                              "--action '{}' confirms that, and another --action overrides it",
                              task.name, *of_mean.binding_.action));
  return mean;
}

NetworkRequest PolicyOption::request_for(const Argument& value) const {
  if (const auto* path = std::get_if<std::string>(&value))
    return NetworkRequest{load_policy(*path, binding_), mapping, box};

  NetworkRequest request = std::get<NetworkRequest>(value);
  if (binding_.layer || binding_.any_for_onnx())
    refuse("{} is already loaded; give its layer, action, inputs and memory to the Network", request.policy.name);
  std::ranges::for_each(request.policy.files, ReadFiles::note);
  if (mapping.states) request.mapping.states = mapping.states;
  if (mapping.observation) request.mapping.observation = mapping.observation;
  if (box) request.box = box;
  return request;
}

void EpisodeOptions::declare(Options& options) {
  policy.declare(options, "A .policy or .onnx file").positional();
  options.add("env", "ENV", environment, "The task to run it in (default: the one that it was trained in)")
      .one_of(task_names());
  add_model(options, model);
  options.add("conditions", "NAME,...", conditions,
              "For driving, what it has not been trained on: " + join(condition_names(), ", "));
  options.add("episodes", "N", plan.episodes, "How many episodes");
  options.add("seed", "N", plan.seed, "The seed of their starts");
}

Option& add_trace(Options& options, TraceSource& source, std::string help, Sharded sharded) {
  const auto set = [&options, &source, sharded](const Argument& value) {
    if (const auto* path = std::get_if<std::string>(&value)) {
      if (!source.tables.empty() || source.shard_count > 0) refuse("files cannot be added to a trace in memory");
      return source.files.paths.push_back(*path);
    }
    TraceSource given = std::get<TraceSource>(value);
    if (source.given()) refuse("--trace: give several files as one trace");
    if (given.shard_count > 0 && sharded == Sharded::kRefused)
      refuse("only extract, check and metrics take a trace of shards");
    // Its own filter then overrides a configuration file's, as a flag does.
    if (given.where) options.find("where")->is_given = true;
    if (source.where) narrow(given, *source.where);
    given.files.drop_missing = given.files.drop_missing || source.files.drop_missing;
    if (source.files.decimal_mark) given.files.decimal_mark = source.files.decimal_mark;
    if (source.files.hold) given.files.hold = source.files.hold;
    if (source.files.episode_flags) given.files.episode_flags = source.files.episode_flags;
    if (source.files.time_axis) given.files.time_axis = source.files.time_axis;
    if (source.files.steps_at) given.files.steps_at = source.files.steps_at;
    source = std::move(given);
  };
  Option& trace =
      options.add({"trace", "TRACE", std::move(help) + "; several files or a glob are one trace, - is standard input",
                   Option::Type::kTrace, set});
  add_where(options, source);
  options.flag("drop-missing", source.files.drop_missing, "Leave out rows with an empty or NaN value in a used column");
  options
      .add_text("decimal", "MARK", "The trace's decimal mark, where numbers such as 1,234 are ambiguous",
                [&source](const std::string& mark) { source.files.decimal_mark = mark == "comma" ? ',' : '.'; })
      .one_of({"point", "comma"});
  options
      .add("hold", "COLS", source.files.hold,
           "Fill these columns' gaps with their last value, for topics logged at different rates")
      .as(Option::Type::kList);
  options
      .add("episode-flags", "COLS", source.files.episode_flags,
           "The columns that mark episodes' ends or starts, or none (default: done, truncated and the like)")
      .as(Option::Type::kList);
  const auto set_time_axis = [&source](const std::string& axis) {
    if (axis != "0" && axis != "1") refuse("--time-axis is 0 or 1, not {}", quote(axis));
    source.files.time_axis = axis == "0" ? 0 : 1;
  };
  options.add_text("time-axis", "AXIS", "Which axis of arrays from several environments is time: 0 or 1", set_time_axis)
      .as(Option::Type::kNumber);
  options.add("steps-at", "TOPIC", source.files.steps_at,
              "In a ROS bag, make a step of each message of this topic; the others hold their last value");
  return trace.repeated();
}

void add_where(Options& options, TraceSource& source) {
  options
      .add_text("where", "FORMULA", "Use only the steps that satisfy this, such as 'step >= 50'; may repeat",
                [&source](const std::string& formula) { narrow(source, formula); })
      .repeated();
}

Option& add_observation(Options& options, StateMapping& mapping) {
  return options
      .add("observation", "EXPRESSIONS", mapping.observation,
           "The network's inputs in terms of the state, such as 'cos(theta),sin(theta),theta_dot'")
      .as(Option::Type::kList);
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
  options.add("max-depth", "N", extraction.tree.max_depth, "The most predicates in a rule");
  options.add("min-leaf", "FRACTION", extraction.tree.min_leaf, "The least share of steps in a rule");
  options.add("ccp-alpha", "A", extraction.tree.alpha, "Prune splits that explain less variance than this");
  options.flag("relative-alpha", extraction.relative_alpha, "Take --ccp-alpha as a share of each neuron's variance");
}

void add_allow(Options& options, std::vector<std::string>& lists, const std::string& kinds) {
  options
      .add_text("allow", "KINDS", "Demote findings to notes: " + kinds,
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
