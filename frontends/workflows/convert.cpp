#include "frontends/workflows/convert.hpp"

#include "frontends/io/output_file.hpp"
#include "lib/support/text.hpp"
#include "solver/rules/obligations.hpp"

namespace lpcheck {
namespace {

void write_scripts(const std::string& output, const SolverOptions& solver, ConvertResult& result) {
  require_neurons(result.file);
  Analysis analysis(result.file, solver);
  const std::vector<Partition> partitions = check_partitions(analysis.judge());
  OutputFile file(output);
  for_each_obligation(analysis.judge(), partitions, {}, [&](const Obligation& obligation) {
    file.write((result.obligations++ > 0 ? "(reset)\n\n" : "") + obligation.script);
    if (obligation.expected == Verdict::kUnknown) result.status = Status::kUndecided;
  });
  file.commit();
}

}  // namespace

ConvertResult convert(Import import, const std::string& output, const SolverOptions& solver) {
  ConvertResult result{std::move(import.file), printable(output), 0, std::move(import.warnings), Status::kPass};
  if (has_extension(output, ".smt2")) {
    write_scripts(output, solver, result);
  } else {
    save_program(result.file.program, output);
  }
  return result;
}

}  // namespace lpcheck
