#pragma once

#include <string>

#include "frontends/jobs/check/check.hpp"

/// A check's result for CI systems. In none of them does an undecided check look like a pass.
namespace lpcheck {

/// One test case for each kind of finding that was looked for, and for each gate.
std::string to_junit(const CheckResult& result);
/// SARIF 2.1.0, with what GitHub's code scanning requires. Findings stand at the program's lines, and gates at theirs
/// in the file of gates. So does everything about a program from standard input, which has no file to annotate.
std::string to_sarif(const CheckResult& result, std::string_view version);
std::string to_markdown(const CheckResult& result);

}  // namespace lpcheck
