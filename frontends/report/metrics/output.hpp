#pragma once

#include <string>
#include <vector>

#include "frontends/report/json.hpp"
#include "solver/check/measure.hpp"

namespace lpcheck {

/// Unless `verbose`, a wide layer or a calibrated program is summarised.
std::string to_text(const MetricsResult& result, bool every_episode = false, bool verbose = false);
Json to_json(const MetricsResult& result);

// What check and report show of a measurement too.

struct MeasureRow {
  std::string key;
  std::string title;
  Estimate estimate;
  int places;
  std::string meaning;
};
/// Every measure, in the order of reports. Those not measured have no value.
std::vector<MeasureRow> measure_rows(const Measurement& measurement);
/// As `a.csv: 10,000 steps in 50 episodes`.
std::string trace_heading(const Measurement& measurement);
std::string measures_section(const Measurement& found);
/// Sets `trace`, `metrics` and `intervals`.
void add_measurement(Json& body, const Measurement& found);
Json declared_states(const Program& program);

}  // namespace lpcheck
