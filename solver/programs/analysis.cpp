#include "solver/programs/analysis.hpp"

#include <algorithm>

#include "grammar/printer.hpp"
#include "lib/support/error.hpp"
#include "lib/support/text.hpp"

namespace lpcheck {

void require_states(Solver& solver, const ProgramFile& file) {
  if (solver.check(file.program.domain()) != Verdict::kUnsat) return;
  const Core core = minimal_core(solver, domain_clauses(file.program)).value_or(domain_clauses(file.program));
  std::vector<std::string> parts;
  for (const Clause& clause : core) parts.push_back(fmt::format("{} (line {})", print(clause.predicate), clause.line));
  refuse("{}:{}: the domain is empty: no state satisfies {}", file.name, core.back().line, join(parts, " and "));
}

Analysis::Analysis(const ProgramFile& file, const SolverOptions& options)
    : file_(file), options_(options), solver_(options.timeout), judge_(file.program, solver_, options.engine) {
  require_states(solver_, file);
}

}  // namespace lpcheck
