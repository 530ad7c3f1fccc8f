#include "frontends/formats/traces/episode_columns.hpp"

#include <algorithm>
#include <set>

#include "frontends/formats/traces/episode_flags.hpp"
#include "lib/support/error.hpp"
#include "lib/support/text.hpp"

namespace lpcheck {
namespace {

/// How surely a column's name says that it labels episodes.
enum class LabelName : std::uint8_t {
  kNone,
  kDoubtful,  ///< `run` or `ep`, which may as well be a state
  kRun,       ///< `trial` or `run_id`, which flags may cut into several episodes
  kEpisode,   ///< `eps_id` or `episode_index`
};

LabelName label_name(const std::string& column) {
  static const std::set<std::string> kEpisodes{"episode", "episodes", "eps", "ep"};
  static const std::set<std::string> kRuns{"traj", "trajectory", "rollout", "trial", "run", "demo"};
  std::string name = lower_case(column);
  std::erase_if(name, [](char c) { return c == '_' || c == '-' || c == ' ' || c == '.'; });
  for (const std::string_view ending : {"id", "ids", "idx", "index", "num", "number", "no", "nr"}) {
    if (!name.ends_with(ending)) continue;
    const std::string stem = name.substr(0, name.size() - ending.size());
    if (kEpisodes.contains(stem)) return LabelName::kEpisode;
    if (kRuns.contains(stem)) return LabelName::kRun;
  }
  if (name == "trial" || name == "rollout") return LabelName::kRun;
  return kRuns.contains(name) || name == "ep" ? LabelName::kDoubtful : LabelName::kNone;
}

/// A column that has the new name already gets `recorded_` in front.
std::vector<std::string> columns_and(const Table& table, const std::string& added) {
  std::vector<std::string> columns = table.columns();
  for (std::string& name : columns) name.insert(0, lower_case(name) == added ? "recorded_" : "");
  columns.push_back(added);
  return columns;
}

/// Gives a column a second name.
class AliasedTable : public DerivedTable {
 public:
  AliasedTable(const std::shared_ptr<Table>& table, std::size_t column, const std::string& alias)
      : DerivedTable(table, columns_and(*table, alias)), column_(column) {}

  [[nodiscard]] std::vector<std::string> notes() const override {
    std::vector<std::string> notes = source().notes();
    notes.push_back(fmt::format("{}: {} is read as {}.", name(), quote(columns()[column_]), columns().back()));
    return notes;
  }

  [[nodiscard]] Reader open(const Selection& selection) override {
    const std::size_t alias = columns().size() - 1;
    Selection read = selection;
    std::ranges::replace(read.numbers, alias, column_);
    std::ranges::replace(read.texts, alias, column_);
    if (read.episode == alias) read.episode = column_;
    return source().open(read);
  }

 private:
  std::size_t column_;
};

/// Has a column that may label episodes, and is not read so.
class DoubtedTable : public DerivedTable {
 public:
  DoubtedTable(const std::shared_ptr<Table>& table, std::size_t column)
      : DerivedTable(table, table->columns()), column_(column) {}

  [[nodiscard]] std::vector<Assumption> assumptions() const override {
    std::vector<Assumption> all = source().assumptions();
    all.push_back({Assumption::Kind::kEpisodes, "--episode-column",
                   fmt::format("{}: it was read as one episode, but column {} may label several; give "
                               "--episode-column {}, or --episode-column none",
                               name(), quote(columns()[column_]), shell_word(columns()[column_]))});
    return all;
  }

  [[nodiscard]] Reader open(const Selection& selection) override { return source().open(selection); }

 private:
  std::size_t column_;
};

/// Its rows are episode 0.
class OneEpisodeTable : public DerivedTable {
 public:
  explicit OneEpisodeTable(const std::shared_ptr<Table>& table)
      : DerivedTable(table, columns_and(*table, kEpisodeColumn)) {}

  [[nodiscard]] Reader open(const Selection& selection) override {
    const std::size_t own = columns().size() - 1;
    Selection read = selection;
    std::erase(read.numbers, own);
    std::erase(read.texts, own);
    if (read.episode == own) read.episode.reset();
    return [reader = source().open(read), wanted = std::make_shared<const Selection>(selection), own]() -> Parser {
      Parser parser = reader();
      if (!parser) return {};
      return [parser = std::move(parser), wanted, own] { return labelled(parser(), *wanted, own); };
    };
  }

 private:
  static Chunk labelled(Chunk chunk, const Selection& wanted, std::size_t own) {
    const std::size_t rows = chunk.places.size();
    if (wanted.episode == own && rows > 0) chunk.episodes = {{0, "0"}};
    for (std::size_t c = 0; c < wanted.numbers.size(); ++c) {
      if (wanted.numbers[c] == own) chunk.columns.emplace(chunk.columns.begin() + static_cast<std::ptrdiff_t>(c), rows);
    }
    for (std::size_t t = 0; t < wanted.texts.size(); ++t) {
      if (wanted.texts[t] != own) continue;
      chunk.texts.resize(rows);
      for (std::vector<std::string>& row : chunk.texts) row.emplace(row.begin() + static_cast<std::ptrdiff_t>(t), "0");
    }
    return chunk;
  }
};

bool has_column_named(const Table& table, const std::string& name) { return !table.positions_of(name).empty(); }

std::shared_ptr<Table> with_usual_episodes(const std::shared_ptr<Table>& table, const TraceFiles& options) {
  const auto surest = std::ranges::max_element(table->columns(), {}, label_name);
  const LabelName kind = surest == table->columns().end() ? LabelName::kNone : label_name(*surest);
  const auto column = static_cast<std::size_t>(surest - table->columns().begin());
  // Each environment may count its own episodes from 0, so there the flags know better.
  if (kind == LabelName::kEpisode && !environment_column(*table))
    return std::make_shared<AliasedTable>(table, column, kEpisodeColumn);
  std::shared_ptr<Table> flagged = with_episodes_from_flags(
      table, std::nullopt, options.hold.has_value(), kind >= LabelName::kRun ? std::optional(column) : std::nullopt);
  if (flagged != table || kind == LabelName::kNone) return flagged;
  if (kind == LabelName::kDoubtful || environment_column(*table)) return std::make_shared<DoubtedTable>(table, column);
  return std::make_shared<AliasedTable>(table, column, kEpisodeColumn);
}

}  // namespace

bool is_episode_label(const std::string& column) { return label_name(column) >= LabelName::kRun; }

std::shared_ptr<Table> with_episodes(std::shared_ptr<Table> table, const TraceFiles& options) {
  // `record` calls the reward `recorded_reward` if another policy earned it.
  if (const std::vector<std::size_t> plural = table->positions_of("rewards");
      plural.size() == 1 && !has_column_named(*table, kRewardColumn) && !has_column_named(*table, "recorded_reward"))
    table = std::make_shared<AliasedTable>(table, plural.front(), kRewardColumn);

  if (const std::string named = options.episode_column.value_or("none"); named != "none") {
    if (options.episode_flags.value_or("none") != "none") refuse("give --episode-column or --episode-flags, not both");
    const std::size_t column = locate_columns(*table, {&named, 1}).front();
    return lower_case(named) == kEpisodeColumn ? table : std::make_shared<AliasedTable>(table, column, kEpisodeColumn);
  }
  if (options.names_episodes() || has_column_named(*table, kEpisodeColumn))
    return with_episodes_from_flags(table, options.episode_flags, options.hold.has_value(), std::nullopt);
  return with_usual_episodes(table, options);
}

std::shared_ptr<Table> as_own_episode(const std::shared_ptr<Table>& table) {
  return has_column_named(*table, kEpisodeColumn) ? table : std::make_shared<OneEpisodeTable>(table);
}

}  // namespace lpcheck
