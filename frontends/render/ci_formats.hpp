#pragma once

#include <string>
#include <vector>

#include "frontends/inputs/analysis.hpp"

/// The formats that CI systems read.
namespace lpcheck {

/// A one-line account of something that was checked, such as a gate.
struct Outcome {
  std::string name;
  Status status;
  std::vector<std::string> details;
};

/// A suite with a test case for each outcome, as Jenkins's schema has it. An undecided one is an error.
std::string junit_report(const std::string& suite, const std::vector<Outcome>& outcomes, const std::string& text);

struct FileLine {
  std::string path;
  /// 0 for the whole file.
  std::size_t line = 0;
};

/// What SARIF calls a rule.
struct AlertKind {
  std::string id;
  std::string title;
  std::string effect;
  std::string help;
};

struct Alert {
  std::string_view kind;
  bool is_error = false;
  std::string message;
  /// What it is about, without the figures, so that it stays the same alert from one commit to the next.
  std::string subject;
  FileLine place;
  std::vector<FileLine> related;
};

/// SARIF 2.1.0, with what GitHub's code scanning requires. The kinds must include `note`.
std::string sarif_log(const std::vector<AlertKind>& kinds, std::vector<Alert> alerts);

std::string markdown_row(const std::vector<std::string>& entries);
std::string markdown_header(const std::vector<std::string>& titles);

}  // namespace lpcheck
