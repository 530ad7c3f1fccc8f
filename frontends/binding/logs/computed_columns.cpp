#include "frontends/binding/logs/computed_columns.hpp"

#include <algorithm>
#include <cmath>
#include <set>

#include "frontends/formats/traces/serial_reader.hpp"
#include "lib/support/error.hpp"
#include "lib/trace/episode_ledger.hpp"
#include "lib/trace/trace.hpp"

namespace lpcheck {
namespace {

std::vector<std::string> with_new_names(std::vector<std::string> columns, const std::vector<std::string>& added) {
  const std::set<std::string> taken(added.begin(), added.end());
  for (std::string& name : columns) name.insert(0, taken.contains(name) ? "recorded_" : "");
  columns.insert(columns.end(), added.begin(), added.end());
  return columns;
}

/// One pass.
class ColumnComputer {
 public:
  ColumnComputer(const Table& source, const ComputedColumns& computed, Selection wanted)
      : own_columns_(source.columns().size()),
        needs_(computed.needs.size()),
        compute_(computed.start()),
        wanted_(std::move(wanted)),
        read_{computed.needs, wanted_.episode, {}, wanted_.tolerates_text} {
    for (const std::size_t column : wanted_.numbers) {
      if (column < own_columns_ && std::ranges::count(read_.numbers, column) == 0) read_.numbers.push_back(column);
    }
    std::ranges::copy_if(wanted_.texts, std::back_inserter(read_.texts),
                         [&](std::size_t column) { return column < own_columns_; });
    const std::vector<std::size_t> episodes = source.positions_of(kEpisodeColumn);
    if (computed.in_order && !read_.episode && !episodes.empty()) read_.episode = episodes.front();
  }

  [[nodiscard]] const Selection& source_selection() const { return read_; }

  [[nodiscard]] Chunk completed(Chunk chunk, std::uint64_t first_place) const {
    const ComputedColumns::Columns read = chunk.columns;
    chunk.columns.resize(needs_);
    const ComputedColumns::Columns computed = compute_(chunk, first_place);
    chunk.columns.clear();
    for (const std::size_t column : wanted_.numbers) {
      const auto position = static_cast<std::size_t>(std::ranges::find(read_.numbers, column) - read_.numbers.begin());
      const std::vector<double>& values =
          chunk.columns.emplace_back(column < own_columns_ ? read[position] : computed[column - own_columns_]);
      chunk.has_missing = chunk.has_missing || std::ranges::any_of(values, [](double x) { return std::isnan(x); });
    }
    if (!wanted_.texts.empty()) add_texts(computed, chunk);
    if (!wanted_.episode) {
      chunk.episodes.clear();
      chunk.partial_episodes.clear();
    }
    return chunk;
  }

 private:
  void add_texts(const ComputedColumns::Columns& computed, Chunk& chunk) const {
    chunk.texts.resize(chunk.places.size());
    for (std::size_t row = 0; row < chunk.texts.size(); ++row) {
      std::vector<std::string>& texts = chunk.texts[row];
      for (std::size_t t = 0; t < wanted_.texts.size(); ++t) {
        if (wanted_.texts[t] < own_columns_) continue;
        texts.insert(texts.begin() + static_cast<std::ptrdiff_t>(t),
                     fmt::format("{}", computed[wanted_.texts[t] - own_columns_][row]));
      }
    }
  }

  std::size_t own_columns_;
  std::size_t needs_;
  ComputedColumns::Compute compute_;
  Selection wanted_;
  /// The needed columns come first.
  Selection read_;
};

class ComputedTable : public DerivedTable {
 public:
  ComputedTable(const std::shared_ptr<Table>& table, ComputedColumns computed)
      : DerivedTable(table, with_new_names(table->columns(), computed.names)), computed_(std::move(computed)) {}

  [[nodiscard]] Reader open(const Selection& selection) override {
    const auto is_computed = [&](std::size_t column) { return column >= source().columns().size(); };
    if (std::ranges::none_of(selection.numbers, is_computed) && std::ranges::none_of(selection.texts, is_computed))
      return source().open(selection);
    const auto computer = std::make_shared<const ColumnComputer>(source(), computed_, selection);
    return [computer, reader = source().open(computer->source_selection()), in_order = computed_.in_order,
            place = std::uint64_t{0}]() mutable -> Parser {
      Parser parser = reader();
      if (!parser) return {};
      if (!in_order) return [computer, parser = std::move(parser)] { return computer->completed(parser(), 0); };
      Chunk chunk = parser();
      const std::uint64_t first_place = std::exchange(place, place + chunk.span);
      return parsed_already(computer->completed(std::move(chunk), first_place));
    };
  }

 private:
  ComputedColumns computed_;
};

}  // namespace

std::shared_ptr<Table> with_computed_columns(const std::shared_ptr<Table>& table, ComputedColumns computed) {
  return std::make_shared<ComputedTable>(table, std::move(computed));
}

void for_each_episode_run(
    const Chunk& chunk, const std::function<void(const std::string& name, std::size_t begin, std::size_t end)>& visit) {
  if (chunk.episodes.empty() && !chunk.places.empty()) visit("", 0, chunk.places.size());
  for (std::size_t r = 0; r < chunk.episodes.size(); ++r) {
    visit(episode_name(chunk.episodes[r].label), chunk.episodes[r].begin,
          r + 1 < chunk.episodes.size() ? chunk.episodes[r + 1].begin : chunk.places.size());
  }
}

}  // namespace lpcheck
