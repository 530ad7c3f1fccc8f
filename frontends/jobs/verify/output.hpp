#pragma once

#include <string>

#include "frontends/jobs/verify/verify.hpp"
#include "frontends/render/json.hpp"

namespace lpcheck {

std::string to_text(const VerifyResult& result, bool colour, bool verbose);
/// The binding, the box and the trace, a line each.
std::string subject_text(const VerifyResult& result, bool verbose);
std::string json_text(const VerifyResult& result);
/// One entry of the JSON's `requirements`.
Json requirement_json(const VerifyResult& result, const RequirementResult& requirement);
std::string to_junit(const VerifyResult& result);
std::string to_sarif(const VerifyResult& result);
std::string to_markdown(const VerifyResult& result);
std::string to_html(const VerifyResult& result);
/// The result file of the Verification of Neural Networks Competition, for VNN-LIB and a network.
std::string to_vnncomp(const VerifyResult& result);
/// A row for each violating state that is known: the witness, recorded steps and samples.
std::string violations_csv(const VerifyResult& result);

}  // namespace lpcheck
