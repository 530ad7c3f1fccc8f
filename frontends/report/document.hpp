#pragma once

#include <functional>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "frontends/report/json.hpp"
#include "lib/env/environment.hpp"
#include "lib/support/assumption.hpp"
#include "solver/programs/analysis.hpp"

/// A result is described once, as a Document, and every format is rendered from that. So none can lack its verdict, a
/// gate or an open assumption.
namespace lpcheck {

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

/// Something that was found at a place.
struct Alert {
  std::string kind;
  bool is_error = false;
  std::string message;
  /// What it is about, without the figures, so that it stays the same alert from one commit to the next.
  std::string subject;
  FileLine place;
  std::vector<FileLine> related;
};

/// Something that the verdict rests on: a gate, a kind of finding that was looked for, or a requirement.
struct Check {
  std::string name;
  Status status = Status::kUndecided;
  /// Why it has its status. It may be empty if there are findings, or if none were found.
  std::string reason;
  FileLine place;
  std::vector<Alert> findings;
  /// Only a requirement has one, such as `proved`. Its details are the lines of its evidence.
  std::string verdict;
  std::vector<std::string> details;
};

/// Figures that go with the checks.
struct FigureTable {
  std::string title;
  std::vector<std::string> header;
  std::vector<std::vector<std::string>> rows;
};

/// What draws a page below its verdict.
struct Drawing {
  /// Sets what the script finds in the element `data`.
  std::function<Json()> data;
  /// It can use what assets/plots.js defines.
  std::string script;
  /// Shown in grey in place of PASS, where that would mislead.
  std::optional<std::string> badge;
  /// A table to open the page with, whose first row is its header.
  std::vector<std::vector<std::string>> lead;
};

struct TextStyle {
  bool colour = false;
  bool verbose = false;
};

struct Document {
  Status status = Status::kUndecided;
  /// Whether the status is a verdict on a policy or a robot. One that only describes is never withheld.
  bool judges = true;
  /// The file that it is about.
  std::string subject;
  /// Where alerts about standard input stand, which has no file to annotate.
  std::optional<std::string> fallback_file;
  /// Why it has its status, to follow PASS or FAIL. If it is empty, the text says that in words of its own.
  std::string verdict;

  std::vector<Check> checks;
  /// What was found and bears on no verdict.
  std::vector<Alert> remarks;
  std::vector<AlertKind> alert_kinds;
  std::vector<FigureTable> tables;
  std::vector<std::string> notes;
  std::vector<std::string> warnings;
  std::vector<Assumption> assumptions;
  std::optional<SimulatorVersion> simulator;
  /// The paths that were read. No stored form of the document shows where on this machine they are.
  std::vector<std::string> paths;

  /// The command's own part of these formats. Each is made only if it is wanted, and the last may be unset.
  std::function<std::string(TextStyle style)> text;
  std::function<Json()> json;
  std::function<Drawing()> drawing;

  /// The rule on passes: what would have passed is undecided while one of these is open.
  void rest_on(std::span<const Assumption> assumed);
  /// Has every format say which simulator the figures come from.
  void name_simulator(const SimulatorVersion& version);
  /// Takes in another document's checks, remarks, tables and warnings, and the worse status.
  void include(const Document& part);
  /// The verdict, with how many assumptions are open.
  [[nodiscard]] std::string headline() const;
  /// The checks, with one for the open assumptions, and one for the verdict if no other accounts for it.
  [[nodiscard]] std::vector<Check> all_checks() const;
};

std::string to_text(const Document& document, TextStyle style = {});
/// With `is_stored`, it has no absolute paths.
std::string to_json(const Document& document, bool is_stored = false);
std::string to_markdown(const Document& document);
/// A test case for each check, as Jenkins's schema has it. An undecided one is an error.
std::string to_junit(const Document& document);
/// SARIF 2.1.0, with what GitHub's code scanning requires.
std::string to_sarif(const Document& document);
/// One self-contained page, which loads nothing from anywhere. The document must have a drawing.
std::string to_html(const Document& document);

/// A check's reason, findings and details, a line each.
std::vector<std::string> lines_of(const Check& check);
/// The JSON of a document, to stand inside another's.
Json json_value(const Document& document);
/// Every text in it, with a relative path or a bare name for each of the document's absolute paths.
void make_storable(const Document& document, Json& value);

}  // namespace lpcheck
