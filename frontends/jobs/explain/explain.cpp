#include "frontends/jobs/explain/explain.hpp"

#include <algorithm>
#include <tuple>

#include "frontends/inputs/assignments.hpp"
#include "frontends/jobs/ablate/action_effects.hpp"
#include "grammar/printer.hpp"
#include "lib/interpret/calibration.hpp"
#include "lib/support/cache.hpp"
#include "lib/support/error.hpp"
#include "lib/support/text.hpp"

namespace lpcheck {
namespace {

/// An explanation's size grows with the layer's width.
std::size_t explanations_to_keep(const Program& program) {
  return std::max<std::size_t>(262144 / std::max<std::size_t>(program.neurons.size(), 16), 1);
}

/// Their joint program has hundreds of sums over every state: written out, a step would take many kilobytes.
bool has_calibrated_sums(const Program& program) {
  return promised_coverage(program) &&
         std::ranges::any_of(program.rule_refs(), [&](RuleRef ref) { return !Box::of(program.rule(ref).formula); });
}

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

Explainer::Explainer(Analysis& analysis, std::optional<ResolveEffort> resolve)
    : analysis_(analysis),
      names_rules_(has_calibrated_sums(analysis.program())),
      cache_capacity_(explanations_to_keep(analysis.program())) {
  if (resolve) resolver_.emplace(analysis.judge(), *resolve);
}

std::uint64_t Explainer::conflicting_pairs(const RuleSet& rules) {
  RuleJudge& judge = analysis_.judge();
  std::ignore = judge.pairs();
  std::uint64_t pairs = 0;
  std::size_t others = analysis_.program().neurons.size();
  for (std::size_t i = 0; i < rules.size(); ++i) {
    if (judge.alone(rules[i]) == Verdict::kUnsat) pairs += --others;
    for (std::size_t j = i + 1; j < rules.size(); ++j) pairs += judge.clash(rules[i], rules[j]) ? 1 : 0;
  }
  return pairs;
}

Explanation Explainer::explain(const RuleSet& rules, bool is_witnessed) {
  const bool is_settled = is_witnessed && analysis_.options().engine == Engine::kAuto;
  Explanation found{is_settled ? Verdict::kSat : analysis_.judge().decide(rules)};
  const bool conflicting = found.verdict == Verdict::kUnsat;
  if (conflicting) found.clash = clash_of(analysis_.judge().core(rules));
  if (found.verdict == Verdict::kSat || (conflicting && resolver_)) {
    found.joint = cached(joints_, rules, cache_capacity_, [&] { return joint_of(rules, conflicting); });
  }
  found.status = found.joint ? Status::kPass : conflicting && !resolver_ ? Status::kFail : Status::kUndecided;
  return found;
}

std::string Explainer::as_query(const RuleSet& rules) const {
  std::vector<std::string> names;
  for (const RuleNumber rule : rules) names.push_back(print(analysis_.program(), analysis_.judge().refs()[rule]));
  return names.empty() ? "true" : join(names, " and ");
}

std::shared_ptr<const Explanation::Joint> Explainer::joint_of(const RuleSet& rules, bool conflicting) {
  const std::optional<Resolution> found = conflicting && resolver_ ? resolver_->resolve(rules) : Resolution();
  if (!found) return nullptr;
  const RuleSet kept = rules_without(rules, found->dropped);
  const std::optional<Formula> formula = names_rules_ ? std::nullopt : analysis_.judge().reduced_joint(kept);
  if (!formula && !names_rules_) return nullptr;
  return std::make_shared<const Explanation::Joint>(
      Explanation::Joint{formula, formula ? print(*formula) : as_query(kept), found->dropped, found->is_proved_best});
}

std::shared_ptr<const Explanation::Clash> Explainer::clash_of(const RuleSet& core) {
  // A conflict of sums has about as many of them as there are states, and seldom comes again.
  const std::size_t capacity = names_rules_ ? 64 : 16384;
  return cached(clashes_, core, capacity, [&]() -> std::shared_ptr<const Explanation::Clash> {
    const std::optional<Core> clauses = analysis_.judge().clashing_predicates(core);
    if (!clauses) return nullptr;
    std::vector<Formula> predicates;
    for (const Clause& clause : *clauses) predicates.push_back(clause.predicate);
    return std::make_shared<const Explanation::Clash>(
        Explanation::Clash{core, *clauses, names_rules_ ? as_query(core) : print(conjunction(predicates))});
  });
}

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
