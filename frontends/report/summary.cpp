#include "frontends/report/summary.hpp"

#include "frontends/report/json_values.hpp"
#include "frontends/report/layout.hpp"

namespace lpcheck {

std::string spread_text(const Spread& spread, int places) {
  return decimals(spread.mean(), places) + (spread.deviation() ? " ±" + decimals(spread.deviation(), places) : "");
}

Json spread_json(const Spread& values) {
  return {{"mean", json::or_null(values.mean())},
          {"standard_deviation", json::or_null(values.deviation())},
          {"values", values.values}};
}

Json summary_json(const Summary& measures) {
  Json object = Json::object();
  for (std::size_t m = 0; m < kSummaryMeasures.size(); ++m)
    object[std::string(kSummaryMeasures.at(m).key)] = spread_json(measures.measures.at(m));
  return object;
}

}  // namespace lpcheck
