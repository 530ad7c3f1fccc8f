#include "frontends/binding/logs/held_out.hpp"

#include <map>

#include "frontends/binding/logs/computed_columns.hpp"
#include "lib/support/error.hpp"
#include "lib/support/text.hpp"

namespace lpcheck {
namespace {

constexpr std::size_t kOneHeldOutIn = 4;

/// Takes, by episode, how many rows are fitted.
ComputedColumns::Compute held_out_marker(std::map<std::string, std::uint64_t> left) {
  return [left = std::move(left)](const Chunk& chunk, std::uint64_t /*first_place*/) mutable {
    ComputedColumns::Columns marks(1);
    for_each_episode_run(chunk, [&](const std::string& name, std::size_t begin, std::size_t end) {
      std::uint64_t& fitted = left[name];
      for (std::size_t row = begin; row < end; ++row) {
        marks[0].push_back(fitted == 0 ? 1 : 0);
        if (fitted > 0) --fitted;
      }
    });
    return marks;
  };
}

}  // namespace

HeldOutSplit::HeldOutSplit(const LogSurvey& survey)
    : episodes(survey.episodes), is_by_episode(episodes.size() >= kOneHeldOutIn) {
  for (const LogSurvey::Episode& episode : episodes) {
    const bool is_held_out = fitted_rows.size() % kOneHeldOutIn == kOneHeldOutIn - 1;
    fitted_rows.push_back(!is_by_episode ? episode.rows - episode.rows / kOneHeldOutIn
                          : is_held_out  ? 0
                                         : episode.rows);
  }
}

std::vector<std::shared_ptr<Table>> HeldOutSplit::marked(const Trace& trace) const {
  std::vector<std::map<std::string, std::uint64_t>> by_table(trace.tables().size());
  for (std::size_t e = 0; e < episodes.size(); ++e) by_table[episodes[e].table][episodes[e].name] = fitted_rows[e];
  std::vector<std::shared_ptr<Table>> tables;
  for (const std::shared_ptr<Table>& table : trace.tables()) {
    // A file's own episodes count for nothing if another file has none.
    if (!trace.has(kEpisodeColumn) && !table->positions_of(kEpisodeColumn).empty())
      refuse("{} has episodes and another file of the trace has none; give the steps to check with --test",
             table->name());
    const auto start = [fitted = by_table[tables.size()]] { return held_out_marker(fitted); };
    tables.push_back(with_computed_columns(table, {{kHeldOutColumn}, {}, true, start}));
  }
  return tables;
}

std::string HeldOutSplit::description() const {
  if (!is_by_episode)
    return episodes.size() == 1 ? "the last quarter of the steps" : "the last quarter of each episode";
  return fmt::format("every fourth episode ({} of {})", with_commas(episodes.size() / kOneHeldOutIn),
                     with_commas(episodes.size()));
}

}  // namespace lpcheck
