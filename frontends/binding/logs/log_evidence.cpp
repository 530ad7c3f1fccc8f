#include "frontends/binding/logs/log_evidence.hpp"

#include <algorithm>
#include <map>
#include <regex>

#include "grammar/names.hpp"
#include "lib/support/error.hpp"
#include "lib/support/text.hpp"

namespace lpcheck {
namespace {

/// A column's name as an action's: what its siblings share, and its number if it has one.
struct ActionName {
  std::string stem;
  std::optional<std::size_t> number;
  /// It has a word in place of a number, as `action_hip` has.
  bool is_labelled = false;
};

std::optional<ActionName> action_name(const std::string& column) {
  constexpr std::size_t kLongestName = 200;
  // It may stand in a group or a topic, and a bag's arrays are fields named data.
  static const std::regex kUsual(
      R"((a(?=\d)|(?:(?:.*[/.])|policy_|raw_)?(?:actions?|acts?)(?:[/.]data)?)(?:[_./ ]?\[?(\d{1,6})\]?|[_./]([a-z].*))?)");
  const std::string name = lower_case(column);
  std::smatch parts;
  if (name.size() > kLongestName || name.find('a') == std::string::npos || !std::regex_match(name, parts, kUsual))
    return std::nullopt;
  static const std::regex kOfSomethingElse(
      R"(.*(mask|prob|logp|std|dist|rate|noise|scale|space|prev|last|obs|reward).*)");
  if (std::regex_match(name, kOfSomethingElse)) return std::nullopt;
  return ActionName{parts[1], parts[2].matched ? std::optional(std::stoul(parts[2])) : std::nullopt, parts[3].matched};
}

/// A column may hold the names of choices.
bool holds_numbers(const Trace& log, const std::string& column) {
  Table& table = *log.tables().front();
  const Table::Reader reader = table.open({locate_columns(table, {&column, 1})});
  const Table::Parser parser = reader();
  const Chunk chunk = parser ? parser() : Chunk();
  return !chunk.fault || !chunk.places.empty();
}

/// The columns of one stem, as the actions that they stand for.
std::vector<NamedOutput> as_actions(const std::vector<std::pair<ActionName, std::string>>& siblings,
                                    std::size_t width) {
  std::vector<NamedOutput> actions;
  const auto add = [&](std::size_t position, const std::string& column) {
    if (position < width) actions.push_back({fmt::format("a{}", position), position, column});
  };
  const auto count = [&](const auto& test) { return static_cast<std::size_t>(std::ranges::count_if(siblings, test)); };
  const auto has_number = [&](std::size_t number) {
    return count([&](const auto& each) { return each.first.number == number; }) > 0;
  };
  const std::size_t first = width > 1 && !has_number(0) && has_number(1) && has_number(width) ? 1 : 0;
  for (const auto& [name, column] : siblings) {
    if (name.number) add(*name.number - first, column);
  }
  for (const auto& [name, column] : siblings) {
    if (actions.empty() && !name.is_labelled) add(0, column);
  }
  if (!actions.empty() || count([](const auto& each) { return each.first.is_labelled; }) != width) return actions;
  for (const auto& [name, column] : siblings) add(actions.size(), column);
  return actions;
}

std::vector<NamedOutput> recorded_actions(const BoundInputs& bound, const NetworkRequest& request,
                                          const BindingContext& context) {
  const Trace& log = *context.log;
  const std::size_t width = bound.action_width();
  if (request.action_columns) {
    const std::vector<std::string> columns = log.match(*request.action_columns, "--action-columns");
    if (columns.size() != width && columns.size() != 1)
      refuse("--action-columns names {}, but {} has {}", counted(columns.size(), "column"), bound.binding.policy,
             counted(width, "action"));
    std::vector<NamedOutput> actions;
    for (const std::string& column : columns)
      actions.push_back({fmt::format("a{}", actions.size()), actions.size(), column});
    return actions;
  }
  std::vector<std::string> states = bound.states;
  if (context.program != nullptr) {
    for (const State& state : context.program->program.states) states.push_back(state.name);
  }
  // `record` writes a0, a1, ..., and that stem comes first.
  std::map<std::pair<std::size_t, std::string>, std::vector<std::pair<ActionName, std::string>>> stems;
  for (const std::string& column : log.columns()) {
    const std::optional<ActionName> name = action_name(column);
    if (name && log.has(column) && std::ranges::count(states, column) == 0)
      stems[{name->stem.size(), name->stem}].emplace_back(*name, column);
  }
  for (const auto& [stem, siblings] : stems) {
    std::vector<NamedOutput> actions = as_actions(siblings, width);
    const bool can_look = context.comparison != BindingContext::Comparison::kByCaller;
    if (!actions.empty() && (!can_look || holds_numbers(log, actions.front().column))) return actions;
  }
  return {};
}

std::vector<NamedOutput> recorded_responses(const BoundInputs& bound, const BindingContext& context) {
  std::vector<std::string> names = numbered_names("z", bound.binding.neurons);
  for (std::size_t n = 0; n < bound.neuron_positions.size(); ++n) {
    if (bound.neuron_positions[n]) names[*bound.neuron_positions[n]] = context.program->program.neurons[n].name;
  }
  std::vector<NamedOutput> responses;
  for (std::size_t n = 0; n < names.size(); ++n) {
    if (context.log->has(names[n]) && std::ranges::count(bound.states, names[n]) == 0)
      responses.push_back({names[n], n, names[n]});
  }
  return responses;
}

std::string describe_response(const Mismatch& mismatch, const Binding& binding) {
  std::vector<std::string> sources;
  for (const Binding::Input& input : binding.inputs) sources.push_back(abridge(input.fed_by));
  return fmt::format(
      "{}: the network does not reproduce the trace: {} is {:.6g} there, but {} gives {:.6g}. Check the weights, the "
      "layer ({}, see --layer), the inputs ({}, see --state), and that any normaliser is part of the export",
      mismatch.place, print_name(mismatch.output.column), mismatch.recorded, binding.policy, mismatch.computed,
      quote(binding.layer), join(sources, "; "));
}

std::string describe_action(const Mismatch& mismatch, const Binding& binding) {
  return fmt::format(
      "{}: the recorded action does not match the network's: {} is {:.6g} there, but {} gives {:.6g}; they differ at "
      "{}. Check the order of the states (--state), the output ({}, see --action) and its scale (--action-scale)",
      mismatch.place, printable(mismatch.output.column), mismatch.recorded, binding.policy, mismatch.computed,
      counted(mismatch.steps, "step"), quote(binding.action));
}

constexpr std::string_view kOtherDriver =
    ". If another policy or exploration noise drove the log, give --action-columns none";

}  // namespace

bool is_action_column(const std::string& column) { return action_name(column).has_value(); }

LogEvidence::LogEvidence(BoundInputs& bound, const NetworkRequest& request, const BindingContext& context,
                         bool with_responses, std::vector<std::string>& columns)
    : bound_(bound), log_name_(context.log->name()), takes_any_driver_(context.takes_any_driver) {
  if (request.disowns_log() || request.vouches_for_log()) return;
  RecordedOutputs outputs{.actions = recorded_actions(bound, request, context)};
  if (with_responses) outputs.responses = recorded_responses(bound, context);
  if (outputs.empty()) return;
  const bool is_thorough = context.comparison == BindingContext::Comparison::kEveryStep;
  comparison_.emplace(bound, std::move(outputs),
                      is_thorough ? LogComparison::Effort::kEveryStep : LogComparison::Effort::kSample, *context.log,
                      columns);
}

std::function<void()> LogEvidence::visit(const Batch& batch) {
  return comparison_ ? comparison_->visit(batch) : [] {};
}

void LogEvidence::conclude() {
  if (!comparison_) return;
  const Reproduction& found = bound_.reproduction.emplace(comparison_->result());
  settle(found);
  if (found.matches()) return;
  Binding& binding = bound_.binding;
  // Responses of another layer say nothing against a policy whose actions these are.
  if (takes_any_driver_ || (found.actions_vary && found.actions_differing.empty()))
    return binding.cautions.push_back(describe(found, binding));
  binding.assumptions.push_back(
      {Assumption::Kind::kDriver, "--action-columns", describe(found, binding) + std::string(kOtherDriver)});
  AssumptionLog::note(binding.assumptions.back());
}

void LogEvidence::settle(const Reproduction& found) {
  using enum Assumption::Kind;
  const bool has_all_actions = found.as_choice || found.compared.actions.size() == bound_.action_width();
  const bool by_actions = found.actions_vary && found.actions_differing.empty();
  const bool by_responses = found.responses_vary && found.matches();
  for (Assumption& assumption : bound_.binding.assumptions) {
    if (assumption.settled) continue;
    const Assumption::Kind kind = assumption.kind;
    const bool is_order = kind == kStateOrder || kind == kInputOrder;
    // A choice stays the same under any scale, and says little of the scores behind it.
    const bool is_of_output = kind == kAction || kind == kNoise || (kind == kActionScale && !found.as_choice);
    const bool is_of_inputs = is_order || kind == kMemory || kind == kAxis || kind == kNormaliser;
    if (!(is_of_output && by_actions && has_all_actions) && !(is_of_inputs && (by_actions || by_responses)) &&
        !(kind == kLayer && by_responses))
      continue;
    if (const auto alike = is_order ? comparison_->interchangeable_states() : std::nullopt) {
      assumption.message += fmt::format(". {} is reproduced, but would be just as well with {} and {} exchanged",
                                        log_name_, print_name(alike->first), print_name(alike->second));
      continue;
    }
    assumption.settled = true;
    assumption.message += fmt::format(". That is settled, since the {} of {} are reproduced",
                                      by_actions ? "actions" : "responses", log_name_);
  }
}

void compare_with_log(BoundInputs& bound, const NetworkRequest& request, const BindingContext& context) {
  std::vector<std::string> columns;
  LogEvidence evidence(bound, request, context, true, columns);
  if (!evidence.has_something_to_compare()) return;
  context.log->require(columns);
  {
    // A row without an action is no evidence, and no loss to the command's own pass.
    const AssumptionLog apart(AssumptionLog::Reach::kKeptApart);
    const Trace log = bound.is_recurrent() ? *context.log : context.log->dropping_missing();
    log.scan({.columns = columns, .may_be_empty = true}, [&](const Batch& batch) { return evidence.visit(batch); });
  }
  evidence.conclude();
}

void require_recorded_responses(const BoundInputs& bound) {
  if (!bound.reproduction || bound.reproduction->responses_differing.empty()) return;
  refuse("{}{}", describe_response(bound.reproduction->responses_differing.front(), bound.binding), kOtherDriver);
}

void require_recorded_actions(const std::optional<Reproduction>& reproduction, const Binding& binding,
                              const Formula& formula, const std::string& place) {
  const std::vector<std::string> named = variables(formula);
  for (const Mismatch& mismatch : reproduction ? reproduction->actions_differing : std::vector<Mismatch>()) {
    if (std::ranges::count(named, mismatch.output.name) > 0)
      refuse("{}nothing is proved about {}, since {}{}", place, mismatch.output.name,
             describe_action(mismatch, binding), kOtherDriver);
  }
}

std::string describe(const Reproduction& reproduction, const Binding& binding) {
  if (reproduction.actions_differing.empty())
    return describe_response(reproduction.responses_differing.front(), binding);
  return describe_action(reproduction.actions_differing.front(), binding) +
         (reproduction.responses_differing.empty() ? "" : ". It does not reproduce the recorded responses either");
}

}  // namespace lpcheck
