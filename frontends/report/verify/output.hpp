#pragma once

#include <string>

#include "frontends/report/document.hpp"
#include "grammar/vnnlib.hpp"
#include "solver/verify/verify.hpp"

namespace lpcheck {

Document document_of(const std::shared_ptr<const VerifyResult>& found, bool verbose = false);
std::string to_text(const VerifyResult& result, bool verbose);
/// The binding, the box and the trace, a line each.
std::string subject_text(const VerifyResult& result, bool verbose);
Json to_json(const VerifyResult& result);
/// One entry of the JSON's `requirements`.
Json requirement_json(const VerifyResult& result, const RequirementResult& requirement);
/// What draws the page of any verification.
std::string verification_script();
Drawing drawing_of(const std::shared_ptr<const VerifyResult>& found);
/// The result file of the Verification of Neural Networks Competition, for VNN-LIB and a network.
std::string to_vnncomp(const VerifyResult& result, const VnnLibProperty& property);
/// A row for each violating state that is known: the witness, recorded steps and samples.
std::string violations_csv(const VerifyResult& result);

}  // namespace lpcheck
