#pragma once

#include <string>
#include <vector>

#include "frontends/jobs/check/check.hpp"
#include "frontends/render/ci_formats.hpp"
#include "frontends/render/json.hpp"

namespace lpcheck {

/// It ends with the verdict. For a wide layer or a calibrated program it also starts with it, and is a summary unless
/// `verbose`.
std::string to_text(const CheckResult& result, bool colour = false, bool verbose = false);
std::string json_text(const CheckResult& result);

/// For CI systems. In none of them does an undecided check look like a pass.
/// JUnit has one test case for each kind of finding that was looked for, and for each gate.
std::string to_junit(const CheckResult& result);
/// Findings stand at the program's lines, and gates at theirs in the file of gates. So does everything about a program
/// from standard input, which has no file to annotate.
std::string to_sarif(const CheckResult& result);
std::string to_markdown(const CheckResult& result);

// What other jobs show of a check, or of their own findings.

Json check_json(const CheckResult& result);
Json findings_json(const Program& program, const std::vector<Finding>& all);
/// Why the check has its status, in one sentence.
std::string verdict_sentence(const CheckResult& result);
/// As `z0 94.0%`, for each neuron of the conflict; none without states.
std::vector<std::string> culprit_shares(const Program& program, const Conflict& conflict);
std::vector<Outcome> outcomes_of(const CheckResult& result);

}  // namespace lpcheck
