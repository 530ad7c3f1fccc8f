#include "frontends/commands/record/output.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "frontends/report/binding.hpp"
#include "frontends/report/json_values.hpp"
#include "frontends/report/layout.hpp"
#include "frontends/report/phrases.hpp"
#include "frontends/report/scope.hpp"
#include "lib/support/text.hpp"

namespace lpcheck {

namespace {

std::ptrdiff_t unstable_among(const EpisodeOutcomes& episodes) {
  return std::ranges::count(episodes.endings, Ending::kUnstable);
}

}  // namespace

std::string to_text(const RecordSummary& summary, const std::string& path) {
  std::string text =
      fmt::format("Wrote {} to {}", counted(summary.steps, "step"), path == "-" ? "standard output" : printable(path));
  const EpisodeOutcomes& episodes = summary.episodes;
  if (!episodes.returns.empty() && summary.has_rewards)
    text += fmt::format("; mean return over {}: {}", counted(episodes.returns.size(), "episode"),
                        with_interval(mean_of(episodes.returns, 0)));
  if (summary.tells_failures)
    text += fmt::format("; {} of {} failed", episodes.failures(), counted(episodes.returns.size(), "episode"));
  if (unstable_among(episodes) > 0)
    text += fmt::format(", and in {} the simulation became unstable", unstable_among(episodes));
  if (summary.dropped_rows > 0)
    text += fmt::format("; {} left out for a missing value", counted(summary.dropped_rows, "row"));
  return text + '\n' + binding_text(summary.binding);
}

Json to_json(const RecordSummary& summary, const std::string& path) {
  return Json{
      {"output", path},
      {"binding", binding_json(summary.binding)},
      {"layer", summary.binding.layer},
      {"neurons", summary.binding.neurons},
      {"states", summary.states},
      {"steps", summary.steps},
      {"dropped_rows", summary.dropped_rows},
      {"return", summary.has_rewards ? json::or_null(mean_of(summary.episodes.returns, std::nullopt).value) : Json()},
      {"failures", summary.tells_failures ? Json(summary.episodes.failures()) : Json()},
      {"unstable", summary.tells_failures ? Json(unstable_among(summary.episodes)) : Json()},
      {"recorded_actions", recorded_actions_json(summary.reproduction)},
      {"warnings", summary.binding.warnings()}};
}

}  // namespace lpcheck
