#pragma once

#include <string>

#include "frontends/report/brief.hpp"
#include "frontends/report/json.hpp"
#include "solver/monitor/monitor.hpp"

namespace lpcheck {

std::string verdict_sentence(const MonitorResult& result);
/// As `z3[2]: theta <= 0.41`. A long sum is cut to its weightiest terms.
std::string bound_text(const MonitorResult& result, const BriefFormulas& brief, std::uint32_t bound);
std::string describe(const Suspect& suspect);
/// How well and how early the score foretold the event.
std::string forecast_sentence(const MonitorResult& result);
/// As `episode 3, step 17`.
std::string place_text(const MonitorResult& result, const StepPlace& place);
std::string_view describe(ChangeKind kind);
/// Whether the log was harmed, and by how much its return is off.
std::string harm_sentence(const Harm& harm);
/// As `Alarm in episode 3 at step 17: ...`, on a line.
std::string alarm_line(const MonitorResult& run, const BriefFormulas& brief, const MonitoredStep& step);

std::string to_text(const MonitorResult& result, bool verbose);
Json to_json(const MonitorResult& result);
/// What timeline.js draws.
Json page_data(const MonitorResult& result);

}  // namespace lpcheck
