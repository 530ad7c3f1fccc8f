#pragma once

#include <nlohmann/json.hpp>
#include <optional>
#include <string>

#include "frontends/inputs/network_problem.hpp"
#include "frontends/jobs/check/check.hpp"
#include "frontends/jobs/sweep/summary.hpp"

/// The pieces that JSON reports share. Only this folder's sources include it.
namespace lpcheck::json_values {

using Json = nlohmann::ordered_json;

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

/// Puts the schema's version first, and ends the text with a line break.
std::string document(const Json& body);

Json line(std::size_t number);
Json range(const std::optional<Range>& interval);
Json formula(const std::optional<Formula>& value);
Json rule(const Program& program, RuleRef ref);
Json rules(const Program& program, const RuleSet& numbers);
Json core(const Program& program, const std::optional<Core>& clauses);
Json interval(const std::optional<Interval>& value);
/// Sets `key` to the point's nearest doubles and `key_exact` to its fractions, or both to null.
void add_point(Json& object, const std::string& key, const std::optional<Point>& point);
Json findings(const Program& program, const std::vector<Finding>& all);
Json binding(const Binding& bound);
Json network_scope(const Scope& scope);
Json spread(const Spread& values);
Json summary(const Summary& measures);
/// The whole result of a check.
Json check_result(const CheckResult& result);

}  // namespace lpcheck::json_values
