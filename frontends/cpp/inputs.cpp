// Programs, traces and networks as the installed interface holds them.
#include "frontends/binding/shards/shards.hpp"
#include "frontends/cpp/access.hpp"
#include "frontends/cpp/column_table.hpp"
#include "grammar/parser.hpp"
#include "grammar/printer.hpp"
#include "lib/support/text.hpp"

namespace lpcheck::api {
namespace {

TraceSource source_with(const TraceOptions& options, std::vector<std::string> paths = {}) {
  if (options.decimal_mark && options.decimal_mark != '.' && options.decimal_mark != ',')
    throw Error("the decimal mark is a point or a comma");
  if (options.time_axis > 1U) throw Error("the time axis is 0 or 1");
  return {{std::move(paths), options.drop_missing, options.decimal_mark, options.hold, options.episode_flags,
           options.time_axis, options.steps_at, options.episode_column, options.max_age, options.max_dropped_share,
           options.last_episode},
          options.where};
}

BindingOptions binding_options(const NetworkOptions& options) {
  return {options.layer, options.action, options.inputs, options.memory, options.action_scale, options.no_batch};
}

}  // namespace

std::string version() { return LPCHECK_VERSION; }

Program Program::load(const std::string& path) {
  return with_public_errors([&] { return Access::program(load_program(path)); });
}

Program Program::parse(const std::string& text, const std::string& name) {
  return with_public_errors([&] {
    ProgramFile file{printable(name), parse_program(text, printable(name))};
    if (file.program.statements.empty()) require_neurons(file);
    return Access::program(std::move(file));
  });
}

void Program::save(const std::string& path) const {
  with_public_errors([&] { save_program(data_->file.program, path); });
}

std::string Program::text() const { return print(data_->file.program); }
const std::string& Program::name() const { return data_->file.name; }
std::vector<std::string> Program::states() const { return data_->file.program.variables(); }
std::vector<std::string> Program::neurons() const { return data_->file.program.neuron_names(); }

std::vector<Rule> Program::rules(std::size_t neuron) const {
  const std::vector<Neuron>& all = data_->file.program.neurons;
  if (neuron >= all.size()) throw Error(fmt::format("{} has no neuron {}", name(), neuron));
  std::vector<Rule> rules;
  for (const lpcheck::Rule& rule : all[neuron].rules) rules.push_back({rule.label, print(rule.formula)});
  return rules;
}

Trace Trace::from_files(std::vector<std::string> paths, const TraceOptions& options) {
  if (paths.empty()) throw Error("no trace was given");
  return Trace(std::make_shared<Data>(Data{source_with(options, std::move(paths))}));
}

Trace Trace::from_columns(std::vector<Column> columns, const std::string& name, const TraceOptions& options) {
  TraceSource source = source_with(options);
  source.tables = {with_public_errors([&] { return table_of_columns(std::move(columns), printable(name)); })};
  return Trace(std::make_shared<Data>(Data{std::move(source)}));
}

Trace Trace::from_shards(std::size_t count, ShardRunner runner, const TraceOptions& options) {
  if (count == 0 || !runner) throw Error("no trace was given");
  TraceSource source = source_with(options);
  source.shard_count = count;
  source.shard_runner = std::move(runner);
  return Trace(std::make_shared<Data>(Data{std::move(source)}));
}

std::string Trace::run_job(const std::string& job) const {
  return with_public_errors([&] { return run_shard_job({data_->source.files, {}, data_->source.tables}, job); });
}

std::vector<std::string> Trace::files() const {
  return with_public_errors([&] { return data_->source.files.expanded(); });
}

Network Network::load(const std::string& path, const NetworkOptions& options) {
  PolicyFile policy = with_public_errors([&] { return load_policy(path, binding_options(options)); });
  return Network(std::make_shared<Data>(Data{{std::move(policy), {options.state, options.observation}, options.box}}));
}

Network Network::from_bytes(const std::string& bytes, const std::string& name, const NetworkOptions& options) {
  PolicyFile policy =
      with_public_errors([&] { return read_policy(bytes, printable(name), std::nullopt, binding_options(options)); });
  return Network(std::make_shared<Data>(Data{{std::move(policy), {options.state, options.observation}, options.box}}));
}

}  // namespace lpcheck::api
