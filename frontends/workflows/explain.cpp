#include "frontends/workflows/explain.hpp"

#include <algorithm>
#include <tuple>

#include "frontends/binding/assignments.hpp"
#include "grammar/printer.hpp"
#include "lib/effects/action_effects.hpp"
#include "lib/support/error.hpp"
#include "lib/support/text.hpp"

namespace lpcheck {
namespace {

/// `fed` are the states that a network takes.
Point read_state(const std::string& text, const Program& program, const std::vector<std::string>& fed) {
  std::vector<std::string> known = program.variables();
  known.insert(known.end(), fed.begin(), fed.end());
  Point state = parse_assignments(text, known, "--at");
  for (auto [missing, user] : {std::pair(program.used_variables(), "program"), std::pair(fed, "network")}) {
    std::erase_if(missing, [&](const std::string& name) { return state.contains(name); });
    if (!missing.empty()) refuse("--at: the {} also needs a value for {}", user, abridge(missing));
  }
  return state;
}

/// Runs the network once, and fills in the responses that were not given.
DrivenAction drive_once(DriverFinder& finder, const Program& program, const Point& state, Point& responses) {
  std::vector<std::string> missing;
  for (std::size_t n = 0; n < program.neurons.size(); ++n) {
    const std::optional<std::size_t> position = finder.positions()[n];
    const auto given = responses.find(program.neurons[n].name);
    if (position && given != responses.end()) finder.copies().impose(*position, given->second.to_double());
    if (position && given == responses.end()) missing.push_back(program.neurons[n].name);
  }
  if (finder.states().empty() && !missing.empty())
    refuse("--response: the action also needs {}; give them, or the state with --at", abridge(missing));
  std::vector<std::vector<double>> columns;
  for (const std::string& name : finder.states()) columns.push_back({state.at(name).to_double()});
  finder.copies().load(columns, 1);
  DrivenAction driven = finder.step(0, finder.binding().neurons);
  for (const DrivenAction::Driver& driver : driven.drivers) {
    if (driver.neuron) responses.emplace(driver.name, Rational::of_decimal(driver.response));
  }
  // The program may have rules for the actions too.
  const std::vector<std::string> actions = numbered_names("a", driven.action.size());
  for (std::size_t a = 0; a < actions.size(); ++a)
    responses.emplace(actions[a], Rational::of_decimal(driven.action[a]));
  return driven;
}

/// Sets the result's state and, with a network, its binding and drivers. Gives the responses.
Point read_step(const ExplainRequest& request, ExplainResult& result) {
  const Program& program = result.file.program;
  Point responses =
      request.responses ? parse_assignments(*request.responses, program.neuron_names(), "--response") : Point();
  if (!request.network) {
    if (request.state) result.state = read_state(*request.state, program, {});
    return responses;
  }
  const PolicyFile& policy = request.network->policy;
  const bool is_mapped = request.network->mapping.states || request.network->mapping.observation;
  std::optional<BoundInputs> inputs;
  if (request.state && (is_mapped || !request.responses || !sees_images(policy.policy))) {
    require_neurons_to_silence(policy);
    inputs = bind_policy(*request.network, {&result.file});
  }
  DriverFinder finder(result.file, policy, inputs);
  if (request.state) result.state = read_state(*request.state, program, finder.states());
  result.driven = drive_once(finder, program, result.state.value_or(Point()), responses);
  Binding& binding = result.binding.emplace(finder.binding());
  if (inputs && policy.policy.graph.is_recurrent()) {
    binding.cautions.push_back(fmt::format(
        "{} is recurrent, so this is the first step of an episode. --trace explains later ones", policy.name));
  }
  return responses;
}

}  // namespace

ExplainResult explain(const ProgramFile& file, const ExplainRequest& request) {
  const Program& program = file.program;
  if (!request.responses && !request.state) refuse("explain needs --response, --at or --trace");
  const bool infers = request.responses || request.network;
  if (infers) require_interpreter(program, file.name);
  ExplainResult result{.file = file};
  const Point responses = read_step(request, result);
  const Point state = result.state.value_or(Point());
  result.in_domain = !request.state || holds(program.domain(), state);

  Analysis analysis(file, request.solver);
  RuleSet rules;
  for (std::size_t n = 0; n < program.neurons.size(); ++n) {
    const Neuron& neuron = program.neurons[n];
    ExplainResult::NeuronView view{n};
    if (const auto given = responses.find(neuron.name); given != responses.end()) {
      view.response = given->second;
      view.inferred = neuron.infer(given->second);
    }
    for (std::size_t r = 0; r < neuron.rules.size(); ++r) {
      const auto number = static_cast<RuleNumber>(result.reduced.size());
      result.reduced.push_back(analysis.judge().reduced(number));
      const bool is_true = request.state && holds(neuron.rules[r].formula, state);
      if (is_true) view.holding.push_back(r);
      if (infers ? view.inferred == r : is_true) rules.push_back(number);
      if (request.state && view.inferred == r && !is_true) result.broken.push_back(number);
    }
    if (view.response || request.state) result.neurons.push_back(std::move(view));
  }
  // Outside the domain, rules that all hold may still conflict within it.
  if (!infers && !result.in_domain)
    refuse("--at: this state is outside the domain of {}: {}", file.name, print(program.domain()));

  Explainer explainer(analysis, request.effort());
  result.explanation = explainer.explain(rules, request.state && result.in_domain && result.broken.empty());
  if (const auto& resolver = explainer.resolver()) result.weighted_by_precision = resolver->uses_precision();
  if (result.explanation.clash)
    std::ranges::set_intersection(result.explanation.clash->rules, result.broken, std::back_inserter(result.culprits));
  return result;
}

}  // namespace lpcheck
