#include "solver/programs/program_diff.hpp"

#include <set>

namespace lpcheck {

namespace {

std::vector<std::string> statement_lines(const Program& program) {
  std::vector<std::string> lines;
  for (const Statement& statement : program.statements) {
    lines.push_back(statement.text);
    for (const Statement& inner : statement.body) lines.push_back(inner.text);
  }
  return lines;
}

/// Statements are compared as they are written, apart from spaces.
std::vector<std::string> lines_only_in(const Program& program, const Program& other) {
  const auto squeezed = [](std::string text) {
    std::erase_if(text, [](char c) { return c == ' ' || c == '\t'; });
    return text;
  };
  std::set<std::string> others;
  for (const std::string& line : statement_lines(other)) others.insert(squeezed(line));
  std::vector<std::string> lines = statement_lines(program);
  std::erase_if(lines, [&](const std::string& line) { return others.contains(squeezed(line)); });
  return lines;
}

}  // namespace

DiffResult diff(const ProgramFile& before, const ProgramFile& after, std::optional<double> timeout) {
  using Regions = NeuronMatch::Regions;
  Solver solver(timeout);
  require_states(solver, before);
  require_states(solver, after);
  DiffResult result{before, after, compare_programs(solver, before.program, after.program)};
  const Verdict domains = result.comparison.domains_differ.verdict;
  result.status = domains == Verdict::kUnsat ? Status::kPass
                  : domains == Verdict::kSat ? Status::kFail
                                             : Status::kUndecided;
  for (const NeuronMatch& match : result.comparison.matches) {
    if (match.regions == Regions::kEquivalent) continue;
    result.status = worse(result.status, match.regions == Regions::kDifferent ? Status::kFail : Status::kUndecided);
  }
  result.own_statements = {lines_only_in(before.program, after.program), lines_only_in(after.program, before.program)};
  if (!result.own_statements[0].empty() || !result.own_statements[1].empty()) result.status = Status::kFail;
  return result;
}

}  // namespace lpcheck
