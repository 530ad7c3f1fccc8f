#include "frontends/commands/reduce/output.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "frontends/report/json_values.hpp"
#include "frontends/report/phrases.hpp"
#include "grammar/printer.hpp"
#include "lib/support/text.hpp"

namespace lpcheck {

std::string to_text(const ReduceResult& result) {
  constexpr std::size_t kLossesShown = 10;
  if (result.status == Status::kUndecided)
    return "UNDECIDED: the solver ran out of its budget (give or raise --timeout); nothing was written\n";
  const int digits = result.digits.value_or(0);
  if (result.status == Status::kPass) {
    return fmt::format(
        "{}: {} reduced to {}; Z3 proved each rule equivalent within the domain\n{}", result.original.name,
        counted(result.original.program.size(), "predicate"), with_commas(result.program.size()),
        result.digits ? fmt::format("Rounded to {}, which changes no verdict on a rule or a joint program\n",
                                    counted(static_cast<std::uint64_t>(digits), "decimal place"))
                      : "");
  }
  std::string text = fmt::format("Refused: with --digits {},\n", digits);
  for (std::size_t i = 0; i < std::min(kLossesShown, result.losses.size()); ++i) {
    const ReduceResult::Loss& loss = result.losses[i];
    const std::size_t line = loss.rules.empty() ? 0 : result.original.program.rule(loss.rules.front()).source.line;
    text += fmt::format("  {}: {}\n", place_of(result.original, line), loss.effect);
  }
  if (result.losses.size() > kLossesShown)
    text += fmt::format("  and {} more\n", with_commas(result.losses.size() - kLossesShown));
  return text +
         (result.digits_needed ? fmt::format("It needs --digits {}.", *result.digits_needed)
                               : "No nearby number of digits would do.") +
         " Nothing was written.\n";
}

Json to_json(const ReduceResult& result) {
  const bool done = result.status == Status::kPass;
  const Program& original = result.original.program;
  return Json{{"size_before", original.size()},
              {"size_after", done ? Json(result.program.size()) : Json()},
              {"digits", json::or_null(result.digits)},
              {"digits_needed", json::or_null(result.digits_needed)},
              {"losses",
               json::each(result.losses,
                          [&](const ReduceResult::Loss& loss) {
                            return Json{{"rules", json::each(loss.rules,
                                                             [&](RuleRef rule) { return json::rule(original, rule); })},
                                        {"message", loss.effect}};
                          })},
              {"program", done ? Json(print(result.program)) : Json()}};
}

}  // namespace lpcheck
