#include "frontends/workflows/extract.hpp"

#include <algorithm>
#include <filesystem>
#include <set>

#include "frontends/binding/logs/log_evidence.hpp"
#include "frontends/binding/shards/shards.hpp"
#include "grammar/parser.hpp"
#include "grammar/printer.hpp"
#include "lib/support/error.hpp"
#include "lib/support/text.hpp"
#include "lib/support/time_budget.hpp"
#include "solver/check/unused_responses.hpp"
#include "solver/programs/stored_modes.hpp"

namespace lpcheck {
namespace {

/// The paper's values of alpha suit variances from about 0.01 to 1, as tanh neurons have.
void warn_of_scale(const ExtractionOptions& options, ExtractResult& result) {
  constexpr double kCoarsestShare = 0.5;
  constexpr double kFinestShare = 0.0005;
  if (options.relative_alpha || options.tree.alpha == 0) return;
  std::vector<std::string> small;
  std::vector<std::string> large;
  for (std::size_t n = 0; n < result.extraction.neurons.size(); ++n) {
    const double variance = result.extraction.neurons[n].variance;
    const std::string& name = result.extraction.program.neurons[n].name;
    if (variance > 0 && options.tree.alpha > kCoarsestShare * variance) small.push_back(name);
    if (options.tree.alpha < kFinestShare * variance) large.push_back(name);
  }
  const auto warn = [&](const std::vector<std::string>& names, std::string_view size, std::string_view effect) {
    if (names.empty()) return;
    result.warnings.push_back(
        fmt::format("--ccp-alpha {} is {} the variance of {}, so pruning {}; --relative-alpha scales it to each neuron",
                    options.tree.alpha, size, abridge(names), effect));
  };
  warn(small, "over half", "removes nearly every split");
  warn(large, "under 0.05% of", "removes almost nothing");
}

void warn_of_bookkeeping(const std::vector<std::string>& columns, const std::string& patterns, std::string_view option,
                         ExtractResult& result) {
  for (const std::string& column : columns) {
    if (!is_bookkeeping_column(column) || lower_case(patterns).find(lower_case(column)) != std::string::npos) continue;
    result.warnings.push_back(fmt::format("a pattern of {} matches only the column {}", option, quote(column)));
  }
}

Extraction fit_trees(Dataset data, const ExtractionOptions& options) {
  Extraction extraction = extract_program(std::move(data), options);
  const TreeOptions& tree = options.tree;
  extraction.program.meta = {
      {"steps", Rational::of_count(extraction.steps)},
      {"max_depth", Rational::of_count(tree.max_depth)},
      {"min_leaf", Rational::of_decimal(tree.min_leaf)},
      {options.relative_alpha ? "relative_alpha" : "ccp_alpha", Rational::of_decimal(tree.alpha)}};
  return extraction;
}

constexpr double kUsualConflictRate = 0.05;

/// For columns that a step may lack and still be fitted on. A pipe has no second pass.
std::optional<Trace> opened_again(const TraceSource& source) {
  const auto is_file = [](const std::string& path) { return std::filesystem::is_regular_file(path); };
  if (source.tables.empty() && !std::ranges::all_of(source.files.expanded(), is_file)) return std::nullopt;
  return open_trace(source, Program(), Passes::kOne).trace.dropping_missing();
}

std::optional<Modes> modes_of(const Dataset& data, const TraceSource& source) {
  std::optional<Modes> modes = find_modes(data);
  const std::optional<Trace> again = modes ? opened_again(source) : std::nullopt;
  if (!again) return modes;
  const Trace& trace = *again;
  std::vector<std::string> actions = trace.columns();
  std::erase_if(actions, [&](const std::string& name) {
    return !is_action_column(name) || name.find_first_of("0123456789") == std::string::npos || !trace.has(name) ||
           std::ranges::count(data.state_names, name) + std::ranges::count(data.neuron_names, name) > 0;
  });
  const AssumptionLog apart(AssumptionLog::Reach::kKeptApart);
  if (!actions.empty()) add_driven_actions(trace, actions, *modes);
  return modes;
}

void learn_rewards(const Dataset& data, const Trace& trace, Reference& reference) {
  const AssumptionLog apart(AssumptionLog::Reach::kKeptApart);
  const Dataset rewards = Dataset::load(trace, {}, {kRewardColumn});
  if (data.dropped_rows == 0 && rewards.dropped_rows == 0)
    return reference.fit_rewards(data, rewards.responses.front());
  // Each pass has left out rows of its own, so only a pass over all the columns can pair them.
  std::vector<std::string> columns = data.neuron_names;
  columns.push_back(kRewardColumn);
  Dataset whole = Dataset::load(trace, data.state_names, std::move(columns));
  const std::vector<double> paired = std::move(whole.responses.back());
  whole.responses.pop_back();
  reference.fit_rewards(whole, paired);
}

constexpr std::string_view kWithoutRewards = "monitor will not be able to estimate a return";

std::string unread_rewards(const InputError& error) {
  return fmt::format("the rewards cannot be read, so {}: {}", kWithoutRewards, error.what());
}

void add_reference(const Dataset& data, const TraceSource& source, bool has_rewards, ExtractResult& result) {
  result.reference = Reference::fit(data);
  if (!result.reference || !has_rewards) return;
  const std::optional<Trace> again = opened_again(source);
  if (!again) return result.warnings.push_back(fmt::format("rewards are not read from a pipe, so {}", kWithoutRewards));
  try {
    learn_rewards(data, *again, *result.reference);
  } catch (const InputError& error) {
    result.warnings.push_back(unread_rewards(error));
  }
}

/// Each file or table as a shard that this process reads.
TraceSource as_local_shards(const TraceSource& source) {
  std::vector<TraceSource> parts;
  const FilteredTrace opened = open_trace({source.files, {}, source.tables}, {}, Passes::kSeveral);
  for (const auto& table : opened.trace.tables()) parts.push_back({.files = source.files.applied(), .tables = {table}});
  const auto run = [parts](const std::vector<std::string>& jobs,
                           const std::function<void(const std::string&)>& accept) {
    for (std::size_t i = 0; i < jobs.size(); ++i) accept(run_shard_job(parts[i], jobs[i]));
  };
  return {.where = source.where, .shard_count = parts.size(), .shard_runner = run};
}

}  // namespace

Dataset load_dataset(const Trace& trace, const std::string& states, const std::string& neurons) {
  std::vector<std::string> state_names = trace.match(states, "--state");
  std::vector<std::string> neuron_names = trace.match(neurons, "--neurons");
  const std::set<std::string> taken(state_names.begin(), state_names.end());
  for (const std::string& name : neuron_names) {
    if (taken.contains(name)) refuse("{}: column {} is in both --state and --neurons", trace.name(), quote(name));
  }
  return Dataset::load(trace, std::move(state_names), std::move(neuron_names));
}

ExtractResult extract(const ExtractRequest& request) {
  const TimeBudget budget(request.timeout);
  request.method.trees.validate();

  const FilteredTrace opened = open_trace(request.trace, Program(), Passes::kOne);
  Dataset data = load_dataset(opened.trace, request.states, request.neurons);
  ExtractResult result{.trace_name = opened.trace.name(), .dropped_rows = data.dropped_rows, .warnings = data.notes};
  warn_of_bookkeeping(data.state_names, request.states, "--state", result);
  warn_of_bookkeeping(data.neuron_names, request.neurons, "--neurons", result);
  const bool is_wide = data.responses.size() > kWidestLayerForTrees;
  if (is_wide) result.modes = modes_of(data, request.trace);
  std::optional<CalibrationOptions> calibration = request.method.calibration;
  if (request.method.follows_width && is_wide && suits_conflict_calibration(data))
    calibration = {.conflict_rate = kUsualConflictRate};
  if (calibration) {
    CalibratedExtraction calibrated = calibrate_program(data, *calibration, request.method.trees.ranges);
    result.extraction = std::move(calibrated.extraction);
    result.calibration = calibrated.calibration;
    add_reference(data, request.trace, opened.trace.has(kRewardColumn), result);
  } else {
    result.extraction = fit_trees(std::move(data), request.method.trees);
    warn_of_scale(request.method.trees, result);
  }

  Program& program = result.extraction.program;
  if (opened.where) program.meta.push_back({"where", *opened.where});
  state_neuron_count(program, opened.trace.columns());
  keep_open(program);
  if (result.modes) store_modes(*result.modes, program);
  if (result.reference) result.reference->store(program);
  // Reading its own text gives each statement the line that it will have in the file.
  program = parse_program(print(program), "the extracted program");
  Solver solver(budget.seconds_left());
  const Domain domain(program);
  for (const Neuron& neuron : program.neurons) {
    std::vector<Formula>& reduced = result.reduced.emplace_back();
    for (const Rule& rule : neuron.rules)
      reduced.push_back(calibration ? rule.formula
                                    : reduce_formula(solver, domain, rule.formula).value_or(rule.formula));
  }
  return result;
}

ExtractResult extract_from_sample(const ExtractRequest& request, std::size_t episodes, std::uint64_t seed) {
  const TimeBudget budget(request.timeout);
  const FilteredTrace whole = open_trace(request.trace.shard_count > 0 ? request.trace : as_local_shards(request.trace),
                                         Program(), Passes::kOne);
  std::vector<std::string> columns = whole.trace.match(request.states, "--state");
  for (const std::string& name : whole.trace.match(request.neurons, "--neurons")) {
    if (std::ranges::count(columns, name) == 0) columns.push_back(name);
  }
  ExtractRequest sampled = request;
  const bool may_calibrate = request.method.calibration || request.method.follows_width;
  const auto sample = [&] { sampled.trace = {.tables = whole.shards->sample(columns, episodes, seed, may_calibrate)}; };
  const bool has_rewards =
      may_calibrate && whole.trace.has(kRewardColumn) && std::ranges::count(columns, kRewardColumn) == 0;
  if (has_rewards) columns.push_back(kRewardColumn);
  std::optional<std::string> lost_rewards;
  try {
    sample();
  } catch (const InputError& error) {
    // The rules need no rewards, so a gap in those must not stop them.
    if (!has_rewards) throw;
    lost_rewards = unread_rewards(error);
    columns.pop_back();
    sample();
  }
  sampled.timeout = budget.seconds_left();
  ExtractResult result = extract(sampled);
  if (lost_rewards && result.reference) result.warnings.push_back(*lost_rewards);
  Program& program = result.extraction.program;
  program.meta.insert(program.meta.end(),
                      {{"sampled_episodes", Rational::of_count(episodes)}, {"seed", Rational::of_count(seed)}});
  if (whole.where) program.meta.push_back({"where", *whole.where});
  state_neuron_count(program, whole.trace.columns());
  program = parse_program(print(program), "the extracted program");
  return result;
}

}  // namespace lpcheck
