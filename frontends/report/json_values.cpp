#include "frontends/report/json_values.hpp"

#include <array>

#include "frontends/report/escaping.hpp"
#include "frontends/report/layout.hpp"
#include "grammar/printer.hpp"

namespace lpcheck::json {

Json box_sides(const std::vector<std::string>& states, const Box& box) {
  Json sides = Json::object();
  for (const std::string& name : states) sides[name] = interval(box.side(name));
  return sides;
}

Json nearest_double(const std::optional<Rational>& value) { return value ? Json(value->to_double()) : Json(); }

Json line(std::size_t number) { return number > 0 ? Json(number) : Json(); }

Json range(const std::optional<Range>& interval) {
  return interval ? Json::array({interval->low, interval->high}) : Json();
}

Json formula(const std::optional<Formula>& value) { return value ? Json(print(*value)) : Json(); }

Json rule(const Program& program, RuleRef ref) {
  return {{"neuron", program.neurons[ref.neuron].name},
          {"label", program.rule(ref).label},
          {"line", line(program.rule(ref).source.line)}};
}

Json rules(const Program& program, const RuleSet& numbers) {
  const std::vector<RuleRef> refs = program.rule_refs();
  return each(numbers, [&](RuleNumber number) { return rule(program, refs[number]); });
}

Json core(const Program& program, const std::optional<Core>& clauses) {
  static constexpr std::array kOrigins{"range", "assume", "rule", "negated_rule", "query"};
  if (!clauses) return {};
  return each(*clauses, [&](const Clause& clause) {
    const bool of_rule = clause.origin == Clause::Origin::kRule || clause.origin == Clause::Origin::kNegatedRule;
    Json entry{{"predicate", print(clause.predicate)},
               {"origin", kOrigins.at(static_cast<std::size_t>(clause.origin))}};
    entry.update(of_rule ? rule(program, clause.rule)
                         : Json{{"neuron", nullptr}, {"label", nullptr}, {"line", line(clause.line)}});
    return entry;
  });
}

Json interval(const std::optional<Interval>& value) {
  if (!value) return {};
  Json ends{{"text", print(*value)}};
  for (const auto& [name, end] :
       {std::pair(std::string("lower"), value->low), std::pair(std::string("upper"), value->high)}) {
    ends[name] = end ? Json(end->value.to_double()) : Json();
    ends[name + "_exact"] = end ? Json(end->value.to_fraction()) : Json();
    ends[name + "_closed"] = end && end->closed;
  }
  return ends;
}

void add_point(Json& object, const std::string& key, const std::optional<Point>& point) {
  Json nearest = point ? Json::object() : Json();
  Json exact = nearest;
  for (const auto& [variable, value] : point.value_or(Point())) {
    // Looking each key up would take time in proportion to the square of an image's size.
    nearest.get_ref<Json::object_t&>().emplace_back(variable, value.to_double());
    exact.get_ref<Json::object_t&>().emplace_back(variable, value.to_fraction());
  }
  object[key] = nearest;
  object[key + "_exact"] = exact;
}

}  // namespace lpcheck::json
