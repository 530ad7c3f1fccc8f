#include "frontends/report/page/shapes.hpp"

#include <algorithm>

#include "frontends/report/json_values.hpp"

namespace lpcheck {

Json drawable(const Formula& flat, const std::vector<std::string>& variables) {
  if (flat.kind != Formula::Kind::kAtom) {
    Json list = Json::array({flat.kind == Formula::Kind::kAnd || flat.kind == Formula::Kind::kTrue ? "and" : "or"});
    for (const Formula& operand : flat.operands) list.push_back(drawable(operand, variables));
    return list;
  }
  const Linear sum = flat.atom.difference();
  const Json terms = json::each(sum.terms, [&](const Term& term) {
    return Json::array({std::ranges::find(variables, term.variable) - variables.begin(), term.coefficient.to_double()});
  });
  return Json::array({terms, sum.constant.to_double(), holds(flat.atom.relation, -1), holds(flat.atom.relation, 1)});
}

Json drawable_box(const Formula& formula, const std::vector<std::string>& variables) {
  const std::optional<Box> box = Box::of(formula);
  if (!box || box->empty()) return {};
  Json sides = Json::object();
  const auto end = [](const std::optional<Bound>& bound) { return bound ? Json(bound->value.to_double()) : Json(); };
  for (std::size_t v = 0; v < variables.size(); ++v) {
    if (const Interval side = box->side(variables[v]); side != Interval{})
      sides[std::to_string(v)] = Json::array({end(side.low), end(side.high)});
  }
  return sides;
}

std::pair<std::size_t, double> SumBoxes::variable_for(const Sum& sum) {
  if (sum.size() == 1) return sum.front();
  Sum opposite = sum;
  for (auto& [variable, coefficient] : opposite) coefficient = -coefficient;
  for (std::size_t s = 0; s < sums_.size(); ++s) {
    if (sums_[s] == sum || sums_[s] == opposite) return {variables_.size() + s, sums_[s] == sum ? 1 : -1};
  }
  sums_.push_back(sum);
  return {variables_.size() + sums_.size() - 1, 1};
}

Json SumBoxes::box_of(const Formula& formula) {
  Json sides = Json::object();
  for (const Formula& part : conjuncts(formula)) {
    if (part.kind == Formula::Kind::kTrue) continue;
    const Atom& atom = part.atom;
    if (part.kind != Formula::Kind::kAtom || holds(atom.relation, -1) == holds(atom.relation, 1)) return {};
    const bool is_mirrored = atom.left.terms.empty();
    if (is_mirrored == atom.right.terms.empty()) return {};

    Sum sum;
    for (const Term& term : (is_mirrored ? atom.right : atom.left).terms)
      sum.emplace_back(std::ranges::find(variables_, term.variable) - variables_.begin(), term.coefficient.to_double());
    const auto [variable, factor] = variable_for(sum);
    const double difference = atom.right.constant.to_double() - atom.left.constant.to_double();
    const double bound = (is_mirrored ? -difference : difference) / factor;
    const bool is_upper = (holds(atom.relation, -1) != is_mirrored) == (factor > 0);
    Json& side = sides.emplace(std::to_string(variable), Json::array({nullptr, nullptr})).first.value();
    Json& end = side[is_upper ? 1 : 0];
    if (end.is_null() || (bound < end.get<double>()) == is_upper) end = bound;
  }
  return sides;
}

Json SumBoxes::sums() const { return sums_; }

}  // namespace lpcheck
