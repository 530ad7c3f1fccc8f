#include "lib/trace/trace.hpp"

#include <tbb/parallel_pipeline.h>

#include <algorithm>
#include <cmath>
#include <exception>
#include <limits>
#include <numeric>
#include <set>
#include <utility>

#include "lib/support/error.hpp"
#include "lib/support/interrupt.hpp"
#include "lib/support/parallel.hpp"
#include "lib/support/text.hpp"
#include "lib/trace/episode_ledger.hpp"
#include "lib/trace/predicates.hpp"

namespace lpcheck {
namespace {

constexpr double kNoValue = std::numeric_limits<double>::quiet_NaN();

template <typename T>
void keep_only(std::vector<T>& values, const Bits& kept) {
  std::size_t size = 0;
  kept.for_each([&](std::size_t row) { std::swap(values[size++], values[row]); });
  values.resize(size);
}

/// One pass over a trace, as a pipeline: fetch, parse (parallel), number, visit (parallel), commit. Whatever
/// depends on the order of the rows, errors included, happens in a serial stage, so no result depends on timing.
class Scan {
 public:
  Scan(const Trace& trace, const ScanRequest& request, const std::optional<Formula>& filter, bool drop_missing,
       const TraceAssurances& assurances, std::uint64_t first_step)
      : request_(request),
        assurances_(assurances),
        all_columns_(trace.columns()),
        names_(request.columns),
        drop_missing_(drop_missing),
        by_episode_(trace.has(kEpisodeColumn)),
        first_step_(first_step) {
    if (filter) {
      add_variables(*filter, names_);
      filter_columns_ = variables(*filter);
      filter_root_ = filter_.emplace(names_).add(*filter);
    }
    needed_ = names_.size();
    if (!request.returns) {
      summary_.no_returns = "rewards were not read";
    } else if (!by_episode_ || !trace.has(kRewardColumn)) {
      summary_.no_returns =
          fmt::format("{} has no {} column", trace.name(), by_episode_ ? kRewardColumn : kEpisodeColumn);
    } else {
      names_.push_back(kRewardColumn);
    }
    trace.require(names_);
    for (const std::string& name : names_) {
      if (!is_utf8(name))
        refuse("{}: the name of column {} is not UTF-8; save the file as UTF-8", trace.name(), quote(name));
    }
  }

  void read(Table& table, bool one_of_several, const Trace::Visitor& visit) {
    table_ = &table;
    label_prefix_ = one_of_several ? table.name() + ":" : "";
    next_place_ = 0;
    first_episode_ = summary_.episodes.size();
    ledger_ = {};
    empty_rows_ = {};
    losses_ = {};
    std::ranges::move(table.notes(), std::back_inserter(summary_.notes));
    if (names_.size() > needed_) {
      // Each table's `step` column is checked, even if another table has no such column.
      names_.resize(needed_ + 1);
      if (!table.positions_of(kStepColumn).empty()) names_.push_back(kStepColumn);
    }
    Selection selection{locate_columns(table, names_), std::nullopt};
    if (by_episode_) selection.episode = locate_columns(table, {&kEpisodeColumn, 1}).front();
    selection.texts = request_.texts;
    if (!request_.texts.empty() && table.columns() != all_columns_) {
      const std::vector<std::size_t> located = locate_columns(table, all_columns_);
      for (std::size_t& position : selection.texts) position = located[position];
    }
    const Table::Reader reader = table.open(selection);
    const std::uint64_t rows_before = rows_;

    using tbb::filter_mode;
    // After an error TBB does not destroy the tokens that are waiting, so they only point to items that are kept here.
    // Items end in the order in which they start, so they can take these places in turn.
    using Token = Item*;
    std::vector<Item> items(request_.live ? 1 : 2 * thread_count());
    std::size_t fetched = 0;
    const auto fetch = [&](tbb::flow_control& control) {
      Token item = &items[fetched++ % items.size()];
      item->attempt([&] { item->parser = reader(); });
      if (!item->parser && !item->failure) control.stop();
      return item;
    };
    const auto stage = [](filter_mode mode, auto work) {
      return tbb::make_filter<Token, Token>(mode, [work](Token item) {
        InterruptScope::poll();
        item->attempt([&] { work(*item); });
        return item;
      });
    };
    const auto commit = [](Token item) {
      if (item->commit) item->commit();
      if (item->failure) std::rethrow_exception(item->failure);
      *item = {};
    };
    tbb::task_group_context tasks;
    tbb::parallel_pipeline(items.size(),
                           tbb::make_filter<void, Token>(filter_mode::serial_in_order, fetch) &
                               stage(filter_mode::parallel, [&](Item& item) { parse(item); }) &
                               stage(filter_mode::serial_in_order, [&](Item& item) { number(item); }) &
                               stage(filter_mode::parallel, [&](Item& item) { show(item, visit); }) &
                               tbb::make_filter<Token, void>(filter_mode::serial_in_order, commit),
                           tasks);
    if (tasks.is_group_execution_cancelled()) throw Abandoned();
    if (rows_ == rows_before) refuse("{}: there are no rows below the header", table.name());
    if (losses_.damaged_rows > 0) {
      summary_.notes.push_back(fmt::format(
          "{}. It was left out{}.", losses_.first_damage,
          losses_.damaged_rows > 1 ? ", with " + counted(losses_.damaged_rows - 1, "more damaged line") : ""));
    }
    if (summary_.no_returns.empty()) judge_episodes(one_of_several, rows_ - rows_before);
    if (summary_.no_returns.empty()) pass_over_partial_episodes();
  }

  ScanSummary finish(const Trace& trace, bool needs_steps) && {
    if (needs_steps && summary_.steps == 0) {
      refuse("{}: no steps are left: {}", trace.name(),
             summary_.dropped_rows >= rows_ + summary_.empty_rows
                 ? "every row has a missing value. If columns were logged at different rates, --hold COLS fills them "
                   "with their last value"
                 : "none satisfies --where");
    }
    if (summary_.no_returns.empty() && lone_episodes_.size() > 1 && lone_episodes_.size() == summary_.episodes.size()) {
      if (assurances_.last_episode == LastEpisode::kCut) summary_.episodes.back().total_reward = kNoValue;
      doubt_lengths(lone_episodes_, trace.name());
    }
    if (!summary_.no_returns.empty()) {
      for (Episode& episode : summary_.episodes) episode.total_reward = kNoValue;
    }
    return std::move(summary_);
  }

 private:
  using LastEpisode = TraceAssurances::LastEpisode;

  struct Item {
    Table::Parser parser;
    Chunk chunk;
    Bits kept;
    std::uint64_t dropped_rows = 0;
    std::uint64_t dropped_steps = 0;
    std::vector<std::string> episode_names;  ///< one for each of the chunk's runs
    Batch batch;
    std::function<void()> commit;
    std::exception_ptr failure;

    template <typename Work>
    void attempt(const Work& work) {
      try {
        if (!failure) work();
      } catch (...) {
        failure = std::current_exception();
      }
    }
  };

  /// The empty rows of the table being read.
  struct EmptyRows {
    std::uint64_t all = 0;
    std::uint64_t before_last_row = 0;
    std::string first_place;
  };

  /// What the table being read has lost.
  struct Losses {
    std::uint64_t damaged_rows = 0;
    std::uint64_t first_damaged_place = 0;
    std::string first_damage;
    std::uint64_t last_row_place = 0;
    std::optional<std::size_t> last_episode;
    bool is_interleaved = false;
    bool knows_episode_ends = false;
    std::set<std::size_t> partial_episodes;
  };

  [[nodiscard]] bool reads_steps() const { return names_.size() == needed_ + 2; }

  void parse(Item& item) const {
    item.chunk = std::exchange(item.parser, {})();
    Chunk& chunk = item.chunk;
    const std::size_t rows = chunk.places.size();
    Bits incomplete(rows);
    Bits unfilterable(rows);
    std::size_t first_row = rows;
    std::string first_column;
    const auto mark = [&](std::size_t row, const std::string& column) {
      incomplete.set(row);
      if (row < first_row) std::tie(first_row, first_column) = std::pair(row, column);
    };
    for (std::size_t c = 0; chunk.has_missing && c < needed_; ++c) {
      const bool filtered_on = std::ranges::count(filter_columns_, names_[c]) > 0;
      for (std::size_t row = 0; row < rows; ++row) {
        if (!std::isnan(chunk.columns[c][row])) continue;
        if (filtered_on) unfilterable.set(row);
        mark(row, names_[c]);
        chunk.columns[c][row] = 0;
      }
    }
    for (std::size_t r = 0; r < chunk.episodes.size(); ++r) {
      if (!item.episode_names.emplace_back(episode_name(chunk.episodes[r].label)).empty()) continue;
      for (std::size_t row = chunk.episodes[r].begin; row < run_end(chunk, r); ++row) mark(row, kEpisodeColumn);
    }
    item.kept = ~incomplete;
    item.dropped_rows = item.dropped_steps = incomplete.count();
    if (first_row < rows && !drop_missing_) {
      chunk.fault = {chunk.places[first_row],
                     fmt::format("column {} is empty, NaN or infinite (--drop-missing leaves such rows out, and --hold "
                                 "COLS fills them with the last value)",
                                 quote(first_column))};
      item.kept = Bits(rows);
      for (std::size_t row = 0; row < first_row; ++row) item.kept.set(row);
    }
    if (!chunk.damaged_rows.empty() && !drop_missing_) stop_at_damage(item);
    if (!filter_) return;
    Bits wanted = filter_->evaluate(chunk.columns, rows)[filter_root_];
    item.kept &= wanted;
    wanted |= unfilterable;
    item.dropped_steps = incomplete.count_both(wanted);
  }

  static void stop_at_damage(Item& item) {
    Chunk& chunk = item.chunk;
    const Chunk::Fault& damage = chunk.damaged_rows.front();
    if (chunk.fault && chunk.fault->place < damage.place) return;
    chunk.fault = {damage.place, damage.cause + " (--drop-missing leaves such lines out)"};
    item.kept = Bits(chunk.places.size());
    for (std::size_t row = 0; row < chunk.places.size() && chunk.places[row] < damage.place; ++row) item.kept.set(row);
  }

  static std::size_t run_end(const Chunk& chunk, std::size_t run) {
    return run + 1 < chunk.episodes.size() ? chunk.episodes[run + 1].begin : chunk.places.size();
  }

  void number(Item& item) {
    const Chunk& chunk = item.chunk;
    Batch& batch = item.batch;
    batch.table = table_;
    batch.first_place = std::exchange(next_place_, next_place_ + chunk.span);
    batch.rows = item.kept.count();
    batch.first_step = first_step_ + std::exchange(summary_.steps, summary_.steps + batch.rows);
    summary_.dropped_rows += item.dropped_rows;
    summary_.dropped_steps += item.dropped_steps;
    std::ranges::copy(chunk.assumptions, std::back_inserter(summary_.assumptions));
    losses_.knows_episode_ends = losses_.knows_episode_ends || chunk.knows_episode_ends;
    count_empty_rows(item);
    count_damaged_rows(item);
    rows_ += chunk.places.size();
    std::size_t done = 0;
    for (std::size_t r = 0; r < chunk.episodes.size(); ++r) {
      const auto& [begin, label] = chunk.episodes[r];
      const std::string& name = item.episode_names[r];
      if (name.empty()) {
        give_up_returns(batch, chunk.places[begin], kEpisodeColumn);
        continue;
      }
      const std::size_t episode = first_episode_ + ledger_.find_or_add(name, label);
      if (episode == summary_.episodes.size()) summary_.episodes.push_back({label_prefix_ + name});
      losses_.is_interleaved = losses_.is_interleaved || episode < losses_.last_episode;
      losses_.last_episode = episode;
      if (summary_.no_returns.empty()) add_rewards(item, begin, run_end(chunk, r), episode);
      const std::size_t kept = item.kept.count(begin, run_end(chunk, r));
      if (kept == 0) continue;
      batch.runs.push_back({done, done + kept, episode});
      batch.labels.push_back(summary_.episodes[episode].label);
      done += kept;
    }
    for (const std::string& label : chunk.partial_episodes)
      losses_.partial_episodes.insert(first_episode_ + ledger_.find_or_add(episode_name(label), label));
  }

  void count_damaged_rows(const Item& item) {
    const Chunk& chunk = item.chunk;
    if (!chunk.places.empty()) losses_.last_row_place = item.batch.first_place + chunk.places.back();
    if (losses_.damaged_rows == 0 && !chunk.damaged_rows.empty()) {
      losses_.first_damaged_place = item.batch.first_place + chunk.damaged_rows.front().place;
      losses_.first_damage = table_->where(losses_.first_damaged_place) + ": " + chunk.damaged_rows.front().cause;
    }
    for (std::uint64_t* count : {&losses_.damaged_rows, &summary_.dropped_rows, &summary_.dropped_steps})
      *count += chunk.damaged_rows.size();
  }

  /// The sum of a part of an episode's rewards is no return, and could pass a gate that the whole would fail.
  void pass_over_partial_episodes() {
    if (losses_.damaged_rows > 0) {
      if (losses_.first_damaged_place < losses_.last_row_place || losses_.is_interleaved || !losses_.last_episode) {
        summary_.no_returns = losses_.first_damage + ", so rewards may be missing";
        return;
      }
      losses_.partial_episodes.insert(*losses_.last_episode);
    }
    const std::size_t partial = losses_.partial_episodes.size();
    for (const std::size_t episode : losses_.partial_episodes) summary_.episodes[episode].total_reward = kNoValue;
    if (partial > 0 && partial == ledger_.size()) {
      summary_.no_returns = fmt::format("{}: no episode is in it from start to end", table_->name());
    } else if (partial > 0) {
      summary_.notes.push_back(fmt::format("{}: the return leaves out {} of {}, whose start or end is not in it.",
                                           table_->name(), with_commas(partial), counted(ledger_.size(), "episode")));
    }
  }

  void count_empty_rows(const Item& item) {
    const std::vector<std::uint32_t>& places = item.chunk.empty_rows;
    if (!item.chunk.places.empty()) {
      const auto earlier = std::ranges::lower_bound(places, item.chunk.places.back()) - places.begin();
      empty_rows_.before_last_row = empty_rows_.all + static_cast<std::uint64_t>(earlier);
    }
    if (places.empty()) return;
    if (empty_rows_.all == 0) empty_rows_.first_place = table_->where(item.batch.first_place + places.front());
    if (summary_.empty_rows == 0) summary_.first_empty_row = empty_rows_.first_place;
    empty_rows_.all += places.size();
    summary_.empty_rows += places.size();
    summary_.dropped_rows += places.size();
    summary_.dropped_steps += places.size();
  }

  void add_rewards(const Item& item, std::size_t begin, std::size_t end, std::size_t episode) {
    const Chunk& chunk = item.chunk;
    for (std::size_t row = begin; row < end; ++row) {
      for (std::size_t c = needed_; chunk.has_missing && c < names_.size(); ++c) {
        if (std::isnan(chunk.columns[c][row])) return give_up_returns(item.batch, chunk.places[row], names_[c]);
      }
      summary_.episodes[episode].total_reward += chunk.columns[needed_][row];
    }
    if (reads_steps()) {
      ledger_.add_steps(episode - first_episode_, std::span(chunk.columns.back()).subspan(begin, end - begin));
    } else {
      ledger_.add_rows(episode - first_episode_, end - begin);
    }
  }

  /// Decides whether the sums of the table's rewards are returns.
  void judge_episodes(bool one_of_several, std::uint64_t rows) {
    // If the `step` column shows no gap inside any episode, one empty row may separate each episode from the next.
    if (empty_rows_.before_last_row > (reads_steps() ? ledger_.size() : 0)) {
      summary_.no_returns = fmt::format("{}: this is the first of {}, which may be steps whose rewards are missing",
                                        empty_rows_.first_place, counted(empty_rows_.all, "empty row"));
    } else if (const auto fault = ledger_.fault()) {
      summary_.no_returns = fmt::format("{}: {}", table_->name(), *fault);
    } else if (losses_.partial_episodes.empty() && losses_.damaged_rows == 0) {
      if (one_of_several && ledger_.size() == 1) {
        const std::string& label = summary_.episodes.back().label;
        if (!losses_.knows_episode_ends) lone_episodes_.add_rows(lone_episodes_.find_or_add(label, label), rows);
        return;
      }
      if (assurances_.last_episode == LastEpisode::kCut) losses_.partial_episodes.insert(summary_.episodes.size() - 1);
      doubt_lengths(ledger_, table_->name());
    }
  }

  /// Leaving a short last episode out would be a guess too: it may be the one in which the robot fell.
  void doubt_lengths(const EpisodeLedger& ledger, const std::string& name) {
    const auto doubt = [&](const char* flag, const std::string& oddity, const char* remedy) {
      summary_.notes.push_back(fmt::format("{}: {}.", name, oddity));
      summary_.return_assumptions.push_back(
          {Assumption::Kind::kEpisodes, flag, fmt::format("{}: {}; {}", name, oddity, remedy)});
    };
    if (ledger.has_only_single_steps() && !assurances_.names_episodes) {
      doubt("--episode-column", "every episode has one step, so its return is a single reward",
            "say what marks the episodes with --episode-column NAME or --episode-flags COLS");
    }
    if (assurances_.last_episode != LastEpisode::kUnknown || losses_.knows_episode_ends) return;
    if (const auto oddity = ledger.short_last_episode())
      doubt("--last-episode", *oddity, "leave it out with --last-episode cut, or count it with --last-episode whole");
  }

  void give_up_returns(const Batch& batch, std::uint64_t place, const std::string& column) {
    if (!summary_.no_returns.empty()) return;
    summary_.no_returns = fmt::format("{}: the {} is missing", table_->where(batch.first_place + place), column);
  }

  /// The rows before an error are still visited, so that a live pipe's earlier lines get their answers.
  void show(Item& item, const Trace::Visitor& visit) const {
    Batch& batch = item.batch;
    batch.columns = std::move(item.chunk.columns);
    batch.columns.resize(request_.columns.size());
    batch.places = std::move(item.chunk.places);
    batch.texts = std::move(item.chunk.texts);
    if (batch.rows < batch.places.size()) {
      if (!request_.texts.empty()) keep_only(batch.texts, item.kept);
      for (std::vector<double>& column : batch.columns) keep_only(column, item.kept);
      keep_only(batch.places, item.kept);
    }
    if (batch.rows > 0) item.commit = visit(batch);
    if (const auto& fault = item.chunk.fault) {
      refuse("{}: {}", table_->where(batch.first_place + fault->place), fault->cause);
    }
  }

  const ScanRequest& request_;
  const TraceAssurances& assurances_;
  const std::vector<std::string>& all_columns_;
  /// The requested columns, then the filter's, and after `needed_` the reward and the step, which may be missing.
  std::vector<std::string> names_;
  std::size_t needed_ = 0;
  bool drop_missing_;
  bool by_episode_;
  std::uint64_t first_step_;
  std::optional<Predicates> filter_;
  std::size_t filter_root_ = 0;
  std::vector<std::string> filter_columns_;

  const Table* table_ = nullptr;
  std::string label_prefix_;
  std::uint64_t next_place_ = 0;
  std::uint64_t rows_ = 0;
  std::size_t first_episode_ = 0;
  EpisodeLedger ledger_;
  /// Those of the files that are one episode each.
  EpisodeLedger lone_episodes_;
  EmptyRows empty_rows_;
  Losses losses_;
  ScanSummary summary_;
};

}  // namespace

Trace::Trace(std::vector<std::shared_ptr<Table>> tables, bool drop_missing, TraceAssurances assurances)
    : tables_(std::move(tables)), drop_missing_(drop_missing), assurances_(assurances) {
  if (tables_.empty()) refuse("no trace was given");
}

std::string Trace::name() const {
  if (part_) return part_->whole_name;
  const std::string& first = tables_.front()->name();
  return tables_.size() == 1 ? first : fmt::format("{} and {}", first, counted(tables_.size() - 1, "more file"));
}

std::vector<std::size_t> Trace::all_positions() const {
  std::vector<std::size_t> positions(columns().size());
  std::iota(positions.begin(), positions.end(), 0);
  return positions;
}

ScanSummary Trace::scan(const ScanRequest& request, const Visitor& visit) const {
  AssumptionLog::note(assumptions());
  Scan pass(*this, request, filter_, drop_missing_, assurances_, part_ ? part_->first_step : 0);
  for (const auto& table : part_ ? std::span(tables_).last(1) : tables_)
    pass.read(*table, part_ ? part_->one_of_several : tables_.size() > 1, visit);
  ScanSummary summary = std::move(pass).finish(*this, !part_ && !request.may_be_empty && !may_be_empty_);
  AssumptionLog::note(summary.assumptions);
  if (!part_ && judges_dropped_steps_) note_dropped_steps(summary, name(), assurances_.dropped_share);
  return summary;
}

}  // namespace lpcheck
