#include "frontends/jobs/convert/convert.hpp"

#include "frontends/formats/trees/tree_import.hpp"
#include "frontends/io/output_file.hpp"
#include "lib/support/error.hpp"
#include "lib/support/text.hpp"
#include "solver/rules/obligations.hpp"

namespace lpcheck {
namespace {

void write_scripts(const ConvertRequest& request, ConvertResult& result) {
  Analysis analysis(result.file, request.solver);
  const std::vector<Partition> partitions = check_partitions(analysis.judge());
  OutputFile file(request.output);
  for_each_obligation(analysis.judge(), partitions, {}, [&](const Obligation& obligation) {
    file.write((result.obligations++ > 0 ? "(reset)\n\n" : "") + obligation.script);
    if (obligation.expected == Verdict::kUnknown) result.status = Status::kUndecided;
  });
  file.commit();
}

}  // namespace

ConvertResult convert(const ConvertRequest& request) {
  const bool to_scripts = has_extension(request.output, ".smt2");
  if (!to_scripts && !is_program_path(request.output)) {
    refuse("{}: the output's name must end in .lp, .lpb or .smt2", printable(request.output));
  }
  Import import = load_program_or_trees(request.input, request.states);
  ConvertResult result{std::move(import.file), printable(request.output), 0, std::move(import.warnings), Status::kPass};
  if (to_scripts) {
    write_scripts(request, result);
  } else {
    save_program(result.file.program, request.output);
  }
  return result;
}

}  // namespace lpcheck
