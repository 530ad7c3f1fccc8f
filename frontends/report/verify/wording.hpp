#pragma once

#include <string>
#include <vector>

#include "solver/verify/verify.hpp"

/// What every format says of a verification.
namespace lpcheck {

std::string_view verdict_name(RequirementVerdict verdict);
/// As `1 of 3 requirements refuted, 2 proved`, with what limits a pass.
std::string verdict_sentence(const VerifyResult& result);
/// What the verdict rests on, in a few words that follow it.
std::string verdict_reason(const VerifyResult& result, const RequirementResult& requirement);

/// One fact about a requirement. Several of a kind in a row have a label only on the first.
struct LabelledLine {
  std::string label;
  std::string text;
};
/// The witness, the region, the recorded steps and what is left open. Long lists of states are cut short unless
/// `verbose`.
std::vector<LabelledLine> requirement_details(const VerifyResult& result, const RequirementResult& requirement,
                                              bool verbose);

/// The box of the requirements about one step, if they all have the same.
const Box* common_box(const VerifyResult& result);
/// As `x in [0, 1], y in [2, 3]`.
std::string ranges_text(const std::vector<std::string>& states, const Box& box, bool verbose);
/// Short decimals around a box of doubles, within the requirement's box and its premise's bounds.
Box decimal_box(const VerifyResult& result, const RequirementResult& requirement, const IntervalBox& box);
std::vector<std::string> verify_notes(const VerifyResult& result);

}  // namespace lpcheck
