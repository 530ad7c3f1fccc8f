#include "lib/logic/program.hpp"

#include <algorithm>

namespace lpcheck {

std::optional<Rational> meta_number(const std::vector<Meta>& meta, std::string_view key) {
  const auto found = std::ranges::find(meta, key, &Meta::key);
  const Rational* number = found == meta.end() ? nullptr : std::get_if<Rational>(&found->value);
  return number == nullptr ? std::nullopt : std::optional(*number);
}

std::optional<std::size_t> Neuron::infer(const Rational& response) const {
  for (const When& when : whens) {
    if (when.response.contains(response)) return when.rule;
  }
  return std::nullopt;
}

std::vector<std::string> Neuron::labels() const {
  std::vector<std::string> names;
  names.reserve(rules.size());
  for (const Rule& rule : rules) names.push_back(rule.label);
  return names;
}

std::vector<RuleRef> Program::rule_refs() const {
  std::vector<RuleRef> refs;
  for (std::size_t n = 0; n < neurons.size(); ++n) {
    for (std::size_t r = 0; r < neurons[n].rules.size(); ++r) refs.push_back({n, r});
  }
  return refs;
}

std::vector<std::string> Program::neuron_names() const {
  std::vector<std::string> names;
  names.reserve(neurons.size());
  for (const Neuron& neuron : neurons) names.push_back(neuron.name);
  return names;
}

std::vector<std::string> Program::variables() const {
  if (states.empty()) return used_variables();
  std::vector<std::string> names;
  names.reserve(states.size());
  for (const State& state : states) names.push_back(state.name);
  return names;
}

std::vector<std::string> Program::used_variables() const {
  std::vector<std::string> names = lpcheck::variables(domain());
  for (const RuleRef ref : rule_refs()) add_variables(rule(ref).formula, names);
  std::ranges::sort(names);
  return names;
}

Box Program::ranges() const {
  Box box;
  for (const State& state : states) box.intersect(state.name, state.range);
  return box;
}

Formula Program::domain() const {
  std::vector<Formula> parts;
  for (const State& state : states) {
    if (state.range != Interval{}) parts.push_back(state.range.to_formula(state.name));
  }
  for (const AssumeLine& assumption : assumptions) parts.push_back(assumption.formula);
  return conjunction(std::move(parts));
}

std::size_t Program::size() const {
  std::size_t count = 0;
  for (const RuleRef ref : rule_refs()) count += lpcheck::size(rule(ref).formula);
  return count;
}

}  // namespace lpcheck
