#pragma once

#include <string>

#include "frontends/api/check.hpp"

/// A check's result for CI systems. In none of them does an undecided check look like a pass.
namespace lpcheck {

/// One test case for each kind of finding that was looked for, and for each gate.
std::string to_junit(const CheckResult& result);
/// SARIF 2.1.0, with the program's lines.
std::string to_sarif(const CheckResult& result, std::string_view version);
std::string to_markdown(const CheckResult& result);

}  // namespace lpcheck
