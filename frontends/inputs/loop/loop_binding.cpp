#include "frontends/inputs/loop/loop_binding.hpp"

#include "frontends/inputs/acting_policy.hpp"
#include "grammar/names.hpp"
#include "grammar/observe.hpp"
#include "grammar/parser.hpp"
#include "grammar/printer.hpp"
#include "lib/bounds/elements.hpp"
#include "lib/network/composition.hpp"
#include "lib/support/error.hpp"
#include "lib/support/text.hpp"
#include "solver/z3/ranges.hpp"

namespace lpcheck {

void place_in_environment(NetworkRequest& network, const Program& program, const std::string& environment) {
  PolicyFile& file = network.policy;
  if (sees_images(file.policy)) return;
  const Task& task = find_task(environment);
  if (!file.policy.environment.empty() && file.policy.environment != task.name)
    refuse("--env: {} was trained in {}, not in {}", file.name, printable(file.policy.environment), task.name);
  Task seen = task;
  if (network.mapping.observation || network.mapping.states || !statements_of(program, "observe").empty())
    seen.observations = file.policy.graph.inputs();
  // What feeds each input is settled later.
  const Binding in_task = bind_to_task(file, seen);
  for (const Assumption& guess : std::span(in_task.assumptions).subspan(file.binding.assumptions.size())) {
    if (guess.flag != "--inputs") file.binding.assumptions.push_back(guess);
  }
  file.policy.environment = task.name;
}

LoopBinder::LoopBinder(const ProgramFile& file, std::optional<NetworkRequest> network,
                       const std::optional<std::string>& environment)
    : file_(file) {
  if (network && sees_images(network->policy.policy)) {
    refuse(
        "{} sees images, which the state alone does not give, so no plant can be closed around it; check it on a trace",
        network->policy.name);
  }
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

  if (network) {
    if (environment) place_in_environment(*network, file.program, *environment);
    build_controller(network->policy);
  }
  equations_.emplace(*plant, scope_.plant_from ? supplier : file.name, scope_.actions, scope_.responses);
  if (network) bind_policy(*network, *plant);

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

void LoopBinder::build_controller(const PolicyFile& file) {
  const Policy& policy = file.policy;
  const std::size_t inputs = policy.graph.inputs();
  scope_.memory = policy.graph.memory();
  Graph& graph = controller_.graph = Graph(inputs + scope_.memory);
  const NodeId observation = graph.slice(Graph::kInputNode, 0, inputs);
  const std::optional<NodeId> memory =
      scope_.memory > 0 ? std::optional(graph.slice(Graph::kInputNode, inputs, scope_.memory)) : std::nullopt;
  const Inlined step = Subgraph(graph, policy.graph).apply(observation, memory);
  for (std::uint32_t i = 0; i < scope_.memory; ++i)
    controller_.next_memory.push_back({step[policy.graph.next_memory()], i});

  Signal actions = task_actions(policy, {&graph, step[policy.action]});
  // A lone output may be a probability, which the simulator rounds.
  if (scope_.plant_from && find_task(*scope_.plant_from).discrete) actions = actions.with(Operator::kGreater, 0.5);
  scope_.actions = numbered_names("a", actions.width());
  for (std::uint32_t i = 0; i < actions.width(); ++i) slots_[scope_.actions[i]] = {actions.node, i};
  // As for one step: z3 is the layer's neuron 3, and neurons with other names are taken in order.
  scope_.responses = numbered_names("z", policy.layers.empty() ? 0 : policy.layer().neurons.size());
  const std::vector<std::string> own = file_.program.neuron_names();
  const auto is_numbered = [&](const std::string& name) { return std::ranges::count(scope_.responses, name) > 0; };
  if (own.size() == scope_.responses.size() && !std::ranges::all_of(own, is_numbered)) scope_.responses = own;
  for (std::size_t n = 0; n < scope_.responses.size(); ++n) {
    controller_.recorded.push_back(step[policy.layer().neurons[n].back()]);
    slots_.emplace(scope_.responses[n], controller_.recorded.back());
  }

  std::vector<ValueId> wanted;
  for (const auto& [name, slot] : slots_) wanted.push_back(graph.value_of(slot));
  for (const Slot slot : controller_.next_memory) wanted.push_back(graph.value_of(slot));
  try {
    require_boundable(graph, wanted);
  } catch (const InputError& error) {
    refuse("{}: {}", file.name, error.what());
  }
}

void LoopBinder::bind_policy(const NetworkRequest& network, const PlantBlock& plant) {
  StateMapping mapping = network.mapping;
  const std::optional<ObserveLine> observe = read_observe(file_.program, file_.name);
  if (observe && !mapping.observation) {
    require_fitting_observation(*observe, file_, network);
    mapping.observation = observe->expressions;
  }
  const std::vector<std::string> sources = mapping.observation ? plant.names()
                                           : mapping.states    ? split_list(*mapping.states)
                                                               : scope_.states;
  const BoundInputs inputs = bind_inputs(network.policy, sources, mapping);
  scope_.binding = inputs.binding;
  scope_.inputs = inputs.text;
  try {
    sense(inputs);
  } catch (const syntax::Fault& fault) {
    refuse("{}: the inputs of {}: {}", file_.name, network.policy.name, fault.what());
  }
}

/// The observation is read again as a part of the plant, where its numbers are exact.
void LoopBinder::sense(const BoundInputs& inputs) {
  const bool is_plain = inputs.map.observation == Graph::kInputNode;
  if (is_plain) {
    for (const std::string& name : inputs.map.states)
      controller_.sensed.push_back(equations_->named({syntax::Op::kName, name}));
  } else {
    StatementReader reader(inputs.text);
    do {
      controller_.sensed.push_back(equations_->expression(syntax::read_equation_side(reader)));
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
  const Rational end = timing.to.value_or(timing.from);
  if (!scope_.period && (timing.from.floor() != timing.from || end.floor() != end))
    throw syntax::Fault(0, "this plant counts time in steps, so a window's ends are whole numbers");
  if (end / scope_.period.value_or(1) > reach::kMostPeriods) {
    throw syntax::Fault(0, fmt::format("a window may reach {} {} at most; for all time, leave its end out",
                                       with_commas(reach::kMostPeriods), scope_.period ? "periods" : "steps"));
  }
}

LoopClaim LoopBinder::assemble(PlantEquations equations, const Timing& timing, const Formula& formula) const {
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
