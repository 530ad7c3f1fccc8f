#pragma once

#include <string>
#include <vector>

#include "frontends/jobs/check/check.hpp"

/// Wording that the text, Markdown and HTML reports share.
namespace lpcheck {

/// As `a.lp: 4 neurons, 10 rules over theta, theta_dot`.
std::string program_heading(const ProgramFile& file);
/// As `a.csv: 10,000 steps in 50 episodes`.
std::string trace_heading(const Measurement& measurement);
/// Why the check has its status, in one sentence.
std::string verdict_sentence(const CheckResult& result);
/// As `z0[1], z3[2]`.
std::string rule_list(const Program& program, const std::vector<RuleRef>& rules);
/// As `z0 94.0%`, for each neuron of the conflict; none without states.
std::vector<std::string> culprit_shares(const Program& program, const Conflict& conflict);
/// As `a.lp:12`, or the file's name alone for line 0.
std::string place_of(const ProgramFile& file, std::size_t line);

struct MeasureRow {
  std::string key;
  std::string title;
  Estimate estimate;
  int places;
  std::string meaning;
};
/// Every measure, in the order of reports. Those not measured have no value.
std::vector<MeasureRow> measure_rows(const Measurement& measurement);

/// A one-line account of a gate, or of a kind of finding, for CI systems.
struct Outcome {
  std::string name;
  Status status;
  std::vector<std::string> details;
};
std::vector<Outcome> outcomes_of(const CheckResult& result);

}  // namespace lpcheck
