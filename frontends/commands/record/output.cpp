#include "frontends/commands/record/output.hpp"

#include <fmt/format.h>

#include "frontends/report/binding.hpp"
#include "frontends/report/json_values.hpp"
#include "frontends/report/layout.hpp"
#include "frontends/report/phrases.hpp"
#include "frontends/report/scope.hpp"
#include "lib/support/text.hpp"

namespace lpcheck {

std::string to_text(const RecordSummary& summary, const std::string& path) {
  std::string text =
      fmt::format("Wrote {} to {}", counted(summary.steps, "step"), path == "-" ? "standard output" : printable(path));
  if (!summary.returns.empty())
    text += fmt::format("; mean return over {}: {}", counted(summary.returns.size(), "episode"),
                        with_interval(mean_of(summary.returns, 0)));
  if (summary.dropped_rows > 0)
    text += fmt::format("; {} left out for a missing value", counted(summary.dropped_rows, "row"));
  return text + '\n' + binding_text(summary.binding);
}

Json to_json(const RecordSummary& summary, const std::string& path) {
  return Json{{"output", path},
              {"binding", binding_json(summary.binding)},
              {"layer", summary.binding.layer},
              {"neurons", summary.binding.neurons},
              {"states", summary.states},
              {"steps", summary.steps},
              {"dropped_rows", summary.dropped_rows},
              {"return", json::or_null(mean_of(summary.returns, std::nullopt).value)},
              {"recorded_actions", recorded_actions_json(summary.reproduction)},
              {"warnings", summary.binding.warnings()}};
}

}  // namespace lpcheck
