#pragma once

#include <optional>
#include <string>

#include "lib/logic/program_file.hpp"
#include "lib/support/status.hpp"
#include "solver/rules/rule_judge.hpp"

namespace lpcheck {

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

}  // namespace lpcheck
