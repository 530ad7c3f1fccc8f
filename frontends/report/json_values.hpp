#pragma once

#include <nlohmann/json.hpp>
#include <optional>
#include <string>

#include "frontends/report/json.hpp"
#include "lib/metrics/bootstrap.hpp"
#include "solver/programs/analysis.hpp"

/// The pieces that results in JSON share. docs/json.md lists their keys, which are only ever added to.
namespace lpcheck::json {

template <typename T>
Json or_null(const std::optional<T>& value) {
  return value ? Json(*value) : Json();
}

/// An array of `convert(item)`.
template <typename Items, typename Convert>
Json each(const Items& items, const Convert& convert) {
  Json array = Json::array();
  for (const auto& item : items) array.push_back(convert(item));
  return array;
}

Json line(std::size_t number);
Json range(const std::optional<Range>& interval);
Json formula(const std::optional<Formula>& value);
Json rule(const Program& program, RuleRef ref);
Json rules(const Program& program, const RuleSet& numbers);
Json core(const Program& program, const std::optional<Core>& clauses);
Json interval(const std::optional<Interval>& value);
/// Sets `key` to the point's nearest doubles and `key_exact` to its fractions, or both to null.
void add_point(Json& object, const std::string& key, const std::optional<Point>& point);
Json box_sides(const std::vector<std::string>& states, const Box& box);
Json nearest_double(const std::optional<Rational>& value);

}  // namespace lpcheck::json
