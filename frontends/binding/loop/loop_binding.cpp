#include "frontends/binding/loop/loop_binding.hpp"

#include "grammar/names.hpp"
#include "grammar/parser.hpp"
#include "grammar/printer.hpp"
#include "lib/bounds/elements.hpp"
#include "lib/support/error.hpp"
#include "lib/support/text.hpp"
#include "solver/z3/ranges.hpp"

namespace lpcheck {

void place_in_environment(NetworkRequest& network, const Program& program, const std::string& environment) {
  PolicyFile& file = network.policy;
  if (sees_images(file.policy)) return;
  if (!is_bundled_task(environment)) std::ignore = bundled_plant(environment);
  const Task& task = find_task(environment);
  if (!file.policy.environment.empty() && file.policy.environment != task.name)
    refuse("--env: {} was trained in {}, not in {}", file.name, printable(file.policy.environment), task.name);
  const bool is_observed_otherwise =
      network.mapping.observation || network.mapping.states || !statements_of(program, "observe").empty();
  file = in_task(std::move(file), task, is_observed_otherwise);
}

LoopBinder::LoopBinder(const ProgramFile& file, std::optional<NetworkRequest> network,
                       const std::optional<std::string>& environment)
    : file_(file) {
  std::optional<PlantBlock> plant = read_plant(file.program, file.name);
  const std::string supplier = "--env " + printable(environment.value_or(""));
  const Program bundled = environment ? parse_program(bundled_plant(*environment), supplier) : Program();
  if (!plant && !environment)
    refuse("{} has no plant; write one, or take it from --env pendulum or --env cartpole", file.name);
  if (!plant) {
    if (!network) refuse("{} needs --policy to drive it", supplier);
    plant = read_plant(bundled, supplier);
    scope_.plant_from = environment;
    for (const State& state : file.program.states) {
      if (std::ranges::count(plant->states(), state.name) > 0) continue;
      refuse("{}:{}: {} has no equation for {}; its states are {}", file.name, state.source.line, supplier,
             print_name(state.name), abridge(plant->states()));
    }
  }
  scope_.states = plant->states();
  scope_.period = plant->period;
  for (const PlantLine& noise : plant->noises) scope_.noises.push_back(noise.name.text);

  std::optional<BoundInputs> inputs;
  if (network) {
    if (environment) place_in_environment(*network, file.program, *environment);
    inputs = bind_policy(*network, {.program = &file, .plant_states = scope_.states, .plant_names = plant->names()});
    scope_.binding = inputs->binding;
    scope_.inputs = inputs->text;
    takes_rules_ = network->policy.rules != nullptr;
    build_controller(*inputs);
  }
  equations_.emplace(*plant, scope_.plant_from ? supplier : file.name, scope_.actions, scope_.responses);
  try {
    if (inputs) sense(*inputs);
  } catch (const syntax::Fault& fault) {
    refuse("{}: the inputs of {}: {}", file.name, inputs->binding.policy, fault.what());
  }

  if (const Statement* line = only_statement(file.program, "start", file.name)) {
    bind_start(*read_start(file.program, file.name, scope_.states), fmt::format("{}:{}", file.name, line->source.line));
  } else if (environment) {
    scope_.start_from = environment;
    bind_start(*read_start(bundled, supplier, scope_.states), supplier);
  } else {
    refuse("{} has no start; say where trajectories begin, as in \"start -0.1 <= {} <= 0.1\"", file.name,
           print_name(scope_.states.front()));
  }
}

void LoopBinder::bind_start(const Formula& start, const std::string& place) {
  scope_.start = start;
  Box box = Box::implied_by(start);
  if (const std::optional<Box> exactly = Box::of(start)) {
    box = *exactly;
  } else {
    start_condition_ = start;
    Solver solver(kSecondsForNetwork);
    const Verdict inhabited = solver.check(start);
    if (inhabited == Verdict::kUnknown) refuse("{}: time ran out before a state was found to satisfy the start", place);
    if (inhabited == Verdict::kUnsat) return;
    for (const std::string& name : variables(start))
      box.intersect(name, range_of(solver, start, name).value_or(Interval()));
  }
  if (box.empty()) return;
  for (const std::string& name : scope_.states) {
    const Interval side = box.side(name);
    if (!side.length())
      refuse("{0}: the start leaves {1} unbounded; give it a range, or a value as in \"{1} == 0\"", place,
             print_name(name));
    if (!enclose(side.low->value).hull(enclose(side.high->value)).is_bounded())
      refuse("{}: the start of {} goes beyond {}", place, print_name(name), kLargestValue);
  }
  start_.emplace(scope_.states, std::move(box));
}

/// A lone output may be a probability, which is rounded. It may as well be a logit, whose threshold is zero.
Signal LoopBinder::as_two_choices(Signal output) {
  const ValueId value = output.graph->value_of({output.node, 0});
  Binding& binding = scope_.binding.value();
  if (!takes_few_values(*output.graph, value)) {
    binding.assume(Assumption::Kind::kThreshold, "--action",
                   fmt::format("its one output is taken as a probability, and chooses 1 above 0.5; confirm that with "
                               "--action {}, or for a logit give --action {}",
                               shell_word(binding.action + ">0.5"), shell_word(binding.action + ">0")));
    binding.assumptions.back().settled =
        output.graph->nodes()[output.graph->slot_of(value).node].op == Operator::kSigmoid;
    AssumptionLog::note(binding.assumptions.back());
  }
  return output.with(Operator::kGreater, 0.5);
}

void LoopBinder::build_controller(const BoundInputs& policy) {
  const std::size_t inputs = policy.policy->graph.inputs();
  scope_.memory = policy.policy->graph.memory();
  Graph& graph = controller_.graph = Graph(inputs + scope_.memory);
  const NodeId observation = graph.slice(Graph::kInputNode, 0, inputs);
  const std::optional<NodeId> memory =
      scope_.memory > 0 ? std::optional(graph.slice(Graph::kInputNode, inputs, scope_.memory)) : std::nullopt;
  const PolicySignals step = policy.add_to(graph, observation, memory);
  for (std::uint32_t i = 0; i < scope_.memory; ++i) controller_.next_memory.push_back({*step.next_memory, i});

  Signal actions{&graph, step.action};
  if (scope_.plant_from && find_task(*scope_.plant_from).discrete) actions = as_two_choices(actions);
  scope_.actions = numbered_names("a", actions.width());
  for (std::uint32_t i = 0; i < actions.width(); ++i) slots_[scope_.actions[i]] = {actions.node, i};

  scope_.responses = numbered_names("z", step.responses.size());
  for (std::size_t n = 0; n < policy.neuron_positions.size(); ++n) {
    if (policy.neuron_positions[n]) scope_.responses[*policy.neuron_positions[n]] = file_.program.neurons[n].name;
  }
  controller_.recorded = step.responses;
  for (std::size_t n = 0; n < step.responses.size(); ++n) slots_.emplace(scope_.responses[n], step.responses[n]);

  std::vector<ValueId> wanted;
  for (const auto& [name, slot] : slots_) wanted.push_back(graph.value_of(slot));
  for (const Slot slot : controller_.next_memory) wanted.push_back(graph.value_of(slot));
  try {
    require_boundable(graph, wanted);
  } catch (const InputError& error) {
    refuse("{}: {}", policy.binding.policy, error.what());
  }
}

/// The observation is read again as a part of the plant, where its numbers are exact.
void LoopBinder::sense(const BoundInputs& inputs) {
  const bool is_plain = inputs.observation == Graph::kInputNode;
  if (is_plain) {
    for (const std::string& name : inputs.states)
      controller_.sensed.push_back(equations_->named({syntax::Op::kName, name}));
  } else {
    StatementReader reader(inputs.text);
    do {
      controller_.sensed.push_back(equations_->expression(reader.expression()));
    } while (reader.accept(","));
    reader.expect_end();
  }
  const reach::Plant& plant = equations_->plant();
  for (const std::size_t variable : plant.expressions.variables_of(controller_.sensed)) {
    if (variable < plant.first_output()) continue;
    throw syntax::Fault(
        0, fmt::format("they depend on its own output {}", equations_->outputs()[variable - plant.first_output()]));
  }
}

std::vector<std::string> LoopBinder::names() const {
  std::vector<std::string> all = scope_.responses;
  for (const auto& entry : equations_->plant().names) all.push_back(entry.first);
  return all;
}

void LoopBinder::check_window(const Timing& timing) const {
  if (timing.allowed_rate > 0)
    refuse("a share of runs is for a plant with a model; over equations, a requirement is proved for every run");
  const Rational end = timing.to.value_or(timing.from);
  if (!scope_.period && (timing.from.floor() != timing.from || end.floor() != end))
    throw syntax::Fault(0, "this plant counts time in steps, so a window's ends are whole numbers");
  if (end / scope_.period.value_or(1) > reach::kMostPeriods) {
    throw syntax::Fault(0, fmt::format("a window may reach {} {} at most; for all time, leave its end out",
                                       with_commas(reach::kMostPeriods), scope_.period ? "periods" : "steps"));
  }
}

LoopClaim LoopBinder::assemble(PlantEquations equations, const Timing& timing, const Formula& formula) const {
  std::map<std::string, ValueId> actions;
  for (const std::string& name : scope_.actions) actions[name] = controller_.graph.value_of(slots_.at(name));
  if (scope_.binding && !takes_rules_) require_no_score_as_choice(formula, controller_.graph, actions, *scope_.binding);

  reach::Property property{timing.is_always ? reach::Property::Kind::kAlways : reach::Property::Kind::kEventually,
                           timing.from, timing.to, formula, scope_.states};
  property.shown.insert(property.shown.end(), scope_.actions.begin(), scope_.actions.end());
  add_variables(formula, property.shown);
  for (const std::string& name : property.shown) equations.named({syntax::Op::kName, name});
  const Formula over_shown = map_atoms(formula, [&](const Atom& written) {
    Atom atom = written.normalised();
    if (atom.left.terms.empty()) return constant(holds(atom, {}));
    if (atom.left.terms.size() > 1) atom.left = Linear::of(equations.name_sum(atom.left));
    return comparison(atom);
  });
  add_variables(over_shown, property.shown);
  reach::Controller controller = controller_;
  for (const std::string& name : equations.outputs()) controller.outputs.push_back(slots_.at(name));
  return {
      {equations.plant(), std::move(controller), start_.value(), start_condition_}, std::move(property), over_shown};
}

std::optional<LoopClaim> LoopBinder::claim(const Requirement& requirement) const {
  std::optional<LoopClaim> made;
  read_statement(requirement.statement, file_.name, [&](const StatementReader& /*reader*/) {
    check_window(requirement.timing.value());
    PlantEquations equations = *equations_;
    syntax::Scope names = syntax::scope_of({}, file_.program);
    names.variable = [&](const syntax::Token& name) {
      equations.named(name);
      return name.text;
    };
    const auto formula = [&](const syntax::Tokens& tokens) {
      return syntax::to_formula(tokens, names,
                                [&](auto part) { return equations.name_part(part, requirement.statement.text); });
    };
    const std::optional<Formula> premise =
        requirement.premise.empty() ? std::nullopt : std::optional(formula(requirement.premise));
    const Formula conclusion = formula(requirement.conclusion);
    if (!has_start()) return;
    made = assemble(std::move(equations), *requirement.timing,
                    premise ? disjunction({negation(*premise), conclusion}) : conclusion);
    made->premise = premise;
  });
  return made;
}

LoopClaim LoopBinder::claim(const Timing& timing, const Formula& formula) const {
  try {
    check_window(timing);
    return assemble(*equations_, timing, formula);
  } catch (const syntax::Fault& fault) {
    refuse("{}: with its plant: {}", file_.name, fault.what());
  }
}

}  // namespace lpcheck
