#include "frontends/report/phrases.hpp"

#include <fmt/format.h>

#include "frontends/report/layout.hpp"
#include "grammar/printer.hpp"
#include "grammar/statements.hpp"
#include "lib/logic/rounding.hpp"
#include "lib/support/text.hpp"

namespace lpcheck {
namespace {

template <typename Print>
std::string clauses_table(const Program& program, std::span<const Clause> clauses, const Print& text_of) {
  TextTable table("lll");
  for (const Clause& clause : clauses) {
    table.add({text_of(clause.predicate), origin_of(program, clause),
               clause.line > 0 ? fmt::format("line {}", clause.line) : ""});
  }
  return table.text();
}

}  // namespace

std::string program_heading(const ProgramFile& file) {
  const std::vector<std::string> variables = file.program.variables();
  const std::size_t requirements = statements_of(file.program, "require").size();
  return fmt::format("{}: {}, {}{}{}", file.name, counted(file.program.neurons.size(), "neuron"),
                     counted(file.program.rule_refs().size(), "rule"),
                     requirements == 0 ? "" : ", " + counted(requirements, "requirement"),
                     variables.empty() ? "" : " over " + abridge(variables, 6));
}

std::string place_of(const ProgramFile& file, std::size_t line) {
  return line > 0 ? fmt::format("{}:{}", file.name, line) : file.name;
}

std::string describe(const Program& program, const Clause& clause, const BriefFormulas& brief) {
  return brief(clause.predicate) + source_of(program, clause);
}

std::string core_table(const Program& program, const Core& core, const ReadableThresholds& readable) {
  return clauses_table(program, core, [&](const Formula& predicate) { return print(readable(predicate)); });
}

std::string core_table(const Program& program, std::span<const Clause> core, const BriefFormulas& brief) {
  return clauses_table(program, core, brief);
}

std::string with_interval(const Estimate& mean_return) {
  const int places = return_places(mean_return.value, 1);
  return decimals(mean_return.value, places) +
         (mean_return.interval ? " (95% interval " + interval_text(mean_return, places) + ")" : "");
}

}  // namespace lpcheck
