#include "frontends/inputs/analysis.hpp"

#include <algorithm>

#include "grammar/parser.hpp"
#include "grammar/printer.hpp"
#include "lib/support/error.hpp"
#include "lib/support/text.hpp"

namespace lpcheck {

Status worse(Status a, Status b) {
  if (a == Status::kFail || b == Status::kFail) return Status::kFail;
  return a == Status::kPass ? b : a;
}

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

FilteredTrace open_trace(const TraceSource& source, const Program& program, Passes passes) {
  FilteredTrace opened{source.tables.empty() ? source.files.open(passes)
                                             : Trace(source.tables, source.files.drop_missing)};
  opened.shards = source.shards;
  if (!source.where) return opened;
  std::vector<std::string> columns = opened.trace.columns();
  for (const std::string& name : {kEpisodeColumn, kStepColumn}) {
    if (opened.trace.has(name)) columns.push_back(name);
  }
  const Formula filter = parse_query(*source.where, program, "--where", columns).formula;
  opened.trace.set_filter(filter);
  opened.where = print(map_atoms(flattened(filter), [](const Atom& atom) { return comparison(atom.normalised()); }));
  return opened;
}

}  // namespace lpcheck
