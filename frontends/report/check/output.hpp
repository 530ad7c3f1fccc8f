#pragma once

#include <string>
#include <vector>

#include "frontends/report/document.hpp"
#include "frontends/report/json.hpp"
#include "solver/check/check.hpp"

namespace lpcheck {

/// Findings stand at the program's lines, and gates at theirs in the file of gates. For a wide layer or a calibrated
/// program, the text is a summary unless `verbose`.
Document document_of(const std::shared_ptr<const CheckResult>& found, bool verbose = false);
std::string to_text(const CheckResult& result, TextStyle style);
Json to_json(const CheckResult& result);

// What other jobs show of a check, or of their own findings.

Json findings_json(const Program& program, const std::vector<Finding>& all);
/// Why the check has its status, in one sentence.
std::string verdict_sentence(const CheckResult& result);
/// As `z0 94.0%`, for each neuron of the conflict; none without states.
std::vector<std::string> culprit_shares(const Program& program, const Conflict& conflict);
/// One for each kind of finding that was looked for, and for each gate.
std::vector<Check> checks_of(const CheckResult& result);

}  // namespace lpcheck
