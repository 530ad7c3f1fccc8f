#pragma once

#include <optional>
#include <string>

#include "frontends/formats/stored/program_file.hpp"
#include "frontends/formats/traces/trace_files.hpp"
#include "solver/rules/rule_judge.hpp"

namespace lpcheck {

enum class Status : std::uint8_t { kUndecided, kPass, kFail };
/// A failure outweighs an open question, which outweighs a pass.
Status worse(Status a, Status b);

struct SolverOptions {
  /// The seconds that Z3 may take in all. Nothing means no limit.
  std::optional<double> timeout;
  Engine engine = Engine::kAuto;
};

/// Throws an InputError if no state satisfies the program's domain, since everything would then be proved.
void require_states(Solver& solver, const ProgramFile& file);

/// A program with the solver that answers questions about it. The program must outlive it.
class Analysis {
 public:
  Analysis(const ProgramFile& file, const SolverOptions& options);

  [[nodiscard]] const ProgramFile& file() const { return file_; }
  [[nodiscard]] const Program& program() const { return file_.program; }
  [[nodiscard]] const SolverOptions& options() const { return options_; }
  [[nodiscard]] RuleJudge& judge() { return judge_; }

 private:
  const ProgramFile& file_;
  SolverOptions options_;
  Solver solver_;
  RuleJudge judge_;
};

class Shards;

/// Which steps to read.
struct TraceSource {
  TraceFiles files;
  /// A formula over the trace's columns, in which `z0[1]` stands for a rule of the program.
  std::optional<std::string> where;
  /// Read instead of the files, if there are any.
  std::vector<std::shared_ptr<Table>> tables;
  /// If other processes read the steps. The tables are then their headers.
  std::shared_ptr<Shards> shards;

  [[nodiscard]] bool given() const { return !files.paths.empty() || !tables.empty(); }
};

struct FilteredTrace {
  Trace trace;
  /// The filter in a spelling that does not depend on spaces or synonyms.
  std::optional<std::string> where;
  std::shared_ptr<Shards> shards;
};

FilteredTrace open_trace(const TraceSource& source, const Program& program, Passes passes);

}  // namespace lpcheck
