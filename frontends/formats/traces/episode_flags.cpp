#include "frontends/formats/traces/episode_flags.hpp"

#include <algorithm>
#include <cmath>
#include <map>

#include "frontends/formats/traces/serial_reader.hpp"
#include "lib/support/error.hpp"
#include "lib/support/text.hpp"
#include "lib/trace/trace.hpp"

namespace lpcheck {
namespace {

struct FlagColumns {
  std::vector<std::size_t> ends;
  std::vector<std::size_t> starts;
  /// Which of several environments a row is from.
  std::optional<std::size_t> environment;
};

/// One pass, which numbers the episodes in order of their first rows.
class EpisodeCounter {
 public:
  /// `own` is the position of the episode column, which the source lacks.
  EpisodeCounter(const FlagColumns& flags, Selection wanted, std::size_t own, bool gaps_are_unset)
      : flags_(flags), wanted_(std::move(wanted)), own_(own), gaps_are_unset_(gaps_are_unset) {}

  /// The flags come last. Any column holds the place of the episode's number.
  [[nodiscard]] Selection source_selection() const {
    Selection selection{wanted_.numbers, flags_.environment, wanted_.texts, wanted_.tolerates_text};
    selection.numbers.insert(selection.numbers.end(), flags_.ends.begin(), flags_.ends.end());
    selection.numbers.insert(selection.numbers.end(), flags_.starts.begin(), flags_.starts.end());
    const std::size_t stand_in = selection.numbers.back();
    std::ranges::replace(selection.numbers, own_, stand_in);
    std::ranges::replace(selection.texts, own_, stand_in);
    return selection;
  }

  [[nodiscard]] Chunk numbered(Chunk chunk) {
    const std::vector<LabelRun> environments = std::exchange(chunk.episodes, {});
    std::vector<double> numbers(chunk.places.size());
    std::string label;
    for (std::size_t row = 0, run = 0; row < numbers.size(); ++row) {
      if (run + 1 < environments.size() && row == environments[run + 1].begin) ++run;
      numbers[row] = episode_of(chunk, row, lanes_[environments.empty() ? "" : environments[run].label]);
      if (row == 0 || numbers[row] != numbers[row - 1]) {
        label = std::isnan(numbers[row]) ? "" : label_of(numbers[row]);
        if (wanted_.episode) chunk.episodes.push_back({row, label});
      }
      for (std::size_t t = 0; t < wanted_.texts.size(); ++t) {
        if (wanted_.texts[t] == own_) chunk.texts[row][t] = label;
      }
    }
    chunk.columns.resize(wanted_.numbers.size());
    for (std::size_t c = 0; c < chunk.columns.size(); ++c) {
      if (wanted_.numbers[c] == own_) chunk.columns[c] = numbers;
    }
    return chunk;
  }

  /// It has no rows, and names the partial episodes. Flags of starts do not show whether the last episode ended: a lone
  /// one is taken to be whole, as with an episode column, but environments that ran side by side were all stopped at
  /// once.
  [[nodiscard]] Chunk last_chunk() const {
    Chunk chunk{.columns = std::vector<std::vector<double>>(wanted_.numbers.size())};
    if (!wanted_.episode) return chunk;
    chunk.partial_episodes = begun_earlier_;
    chunk.knows_episode_ends = !flags_.ends.empty();
    for (const auto& [name, lane] : lanes_) {
      if (lane.episode && !lane.has_ended && (!flags_.ends.empty() || lanes_.size() > 1))
        chunk.partial_episodes.push_back(label_of(*lane.episode));
    }
    return chunk;
  }

 private:
  /// One environment's latest episode.
  struct Lane {
    std::optional<double> episode;
    bool has_ended = false;
  };

  static std::string label_of(double episode) { return std::to_string(static_cast<std::uint64_t>(episode)); }

  /// NaN if a flag has no value.
  double episode_of(const Chunk& chunk, std::size_t row, Lane& lane) {
    bool ends = false;
    bool starts = false;
    for (std::size_t f = 0; f < flags_.ends.size() + flags_.starts.size(); ++f) {
      const double value = chunk.columns[wanted_.numbers.size() + f][row];
      if (std::isnan(value) && !gaps_are_unset_) return value;
      if (std::abs(value) > 0) (f < flags_.ends.size() ? ends : starts) = true;
    }
    if (!lane.episode && !starts && !flags_.starts.empty()) begun_earlier_.push_back(label_of(episodes_));
    if (!lane.episode || lane.has_ended || starts) lane.episode = episodes_++;
    lane.has_ended = ends;
    return *lane.episode;
  }

  const FlagColumns& flags_;
  Selection wanted_;
  std::size_t own_;
  bool gaps_are_unset_;
  std::map<std::string, Lane> lanes_;
  double episodes_ = 0;
  std::vector<std::string> begun_earlier_;
};

std::vector<std::string> with_episode_column(std::vector<std::string> columns) {
  columns.push_back(kEpisodeColumn);
  return columns;
}

class FlaggedTable : public DerivedTable {
 public:
  FlaggedTable(const std::shared_ptr<Table>& table, FlagColumns flags, bool gaps_are_unset)
      : DerivedTable(table, with_episode_column(table->columns())),
        flags_(std::move(flags)),
        gaps_are_unset_(gaps_are_unset) {}

  [[nodiscard]] std::vector<std::string> notes() const override {
    std::vector<std::string> parts;
    for (const auto& [verb, flags] : {std::pair("start", &flags_.starts), std::pair("end", &flags_.ends)}) {
      std::vector<std::string> names;
      for (const std::size_t column : *flags) names.push_back(quote(columns()[column]));
      if (!names.empty()) parts.push_back(fmt::format("{} where {} is set", verb, join(names, " or ")));
    }
    std::vector<std::string> notes = source().notes();
    notes.push_back(fmt::format("{}: episodes {}{} (see --episode-flags).", name(), join(parts, " and "),
                                flags_.environment ? ", apart for each " + quote(columns()[*flags_.environment]) : ""));
    return notes;
  }

  [[nodiscard]] Reader open(const Selection& selection) override {
    const auto counter = std::make_shared<EpisodeCounter>(flags_, selection, columns().size() - 1, gaps_are_unset_);
    return [counter, reader = source().open(counter->source_selection()), has_ended = false]() mutable -> Parser {
      if (has_ended) return {};
      const Parser parser = reader();
      has_ended = !parser;
      return parsed_already(has_ended ? counter->last_chunk() : counter->numbered(parser()));
    };
  }

 private:
  FlagColumns flags_;
  bool gaps_are_unset_;
};

FlagColumns usual_flags(const Table& table) {
  FlagColumns flags;
  for (std::size_t column = 0; column < table.columns().size(); ++column) {
    if (const std::optional<EpisodeFlag> flag = episode_flag(table.columns()[column]))
      (flag == EpisodeFlag::kEnd ? flags.ends : flags.starts).push_back(column);
  }
  return flags;
}

FlagColumns named_flags(const Table& table, const std::string& list) {
  FlagColumns flags;
  for (const std::size_t column : locate_columns(table, split_list(list))) {
    const std::string name = lower_case(table.columns()[column]);
    const bool starts = name.find("start") != std::string::npos || name.find("first") != std::string::npos;
    (starts ? flags.starts : flags.ends).push_back(column);
  }
  return flags;
}

}  // namespace

std::optional<EpisodeFlag> episode_flag(const std::string& column) {
  using enum EpisodeFlag;
  static const std::map<std::string, EpisodeFlag> kUsual{
      {"done", kEnd},      {"terminated", kEnd},  {"terminal", kEnd},  {"termination", kEnd},
      {"truncated", kEnd}, {"truncation", kEnd},  {"timeout", kEnd},   {"time_out", kEnd},
      {"is_last", kEnd},   {"is_terminal", kEnd}, {"next.done", kEnd}, {"episode_start", kStart},
      {"is_first", kStart}};
  std::string name = lower_case(column);
  if (name.ends_with('s')) name.pop_back();
  const auto found = kUsual.find(name);
  return found == kUsual.end() ? std::nullopt : std::optional(found->second);
}

bool is_scalar_column(const std::string& column) { return is_bookkeeping_column(column) || episode_flag(column); }

std::optional<std::size_t> environment_column(const Table& table) {
  for (const char* name : {"env_index", "env_idx", "env_id", "env"}) {
    if (const std::vector<std::size_t> columns = table.positions_of(name); !columns.empty()) return columns.front();
  }
  return std::nullopt;
}

std::shared_ptr<Table> with_episodes_from_flags(const std::shared_ptr<Table>& table,
                                                const std::optional<std::string>& flags, bool gaps_are_unset,
                                                std::optional<std::size_t> runs) {
  if (flags == "none") return table;
  if (!table->positions_of(kEpisodeColumn).empty()) {
    if (flags) refuse("{}: it has episodes already, so it takes no --episode-flags", table->name());
    return table;
  }
  FlagColumns found = flags ? named_flags(*table, *flags) : usual_flags(*table);
  if (found.ends.empty() && found.starts.empty()) return table;
  found.environment = environment_column(*table);
  if (!found.environment) found.environment = runs;
  return std::make_shared<FlaggedTable>(table, std::move(found), gaps_are_unset);
}

}  // namespace lpcheck
