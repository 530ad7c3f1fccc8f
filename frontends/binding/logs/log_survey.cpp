#include "frontends/binding/logs/log_survey.hpp"

#include <algorithm>
#include <map>
#include <numeric>
#include <set>

#include "frontends/binding/logs/computed_columns.hpp"
#include "frontends/formats/traces/fields.hpp"
#include "lib/support/error.hpp"
#include "lib/support/interrupt.hpp"
#include "lib/support/parallel.hpp"
#include "lib/support/simd.hpp"
#include "lib/support/text.hpp"
#include "lib/trace/episode_ledger.hpp"

namespace lpcheck {
namespace {

/// A column is text if most of its first fields are. A stray word among numbers is a fault instead.
std::vector<LogSurvey::Column> classified_columns(Table& table) {
  constexpr std::size_t kRowsJudged = 200;
  const auto first_chunk = [&](const Selection& selection) {
    const Table::Reader reader = table.open(selection);
    const Table::Parser parser = reader();
    return parser ? parser() : Chunk();
  };
  // Fields are far quicker to read as numbers, and only a column with a gap there can be text.
  Selection all{.numbers = std::vector<std::size_t>(table.columns().size()), .tolerates_text = true};
  std::iota(all.numbers.begin(), all.numbers.end(), 0);
  const Chunk numbers = first_chunk(all);
  std::vector<LogSurvey::Column> columns;
  Selection doubtful;
  for (const std::string& name : table.columns()) {
    if (numbers.has_missing && !are_finite(numbers.columns[columns.size()])) doubtful.texts.push_back(columns.size());
    columns.push_back({name});
  }
  const Chunk chunk = doubtful.texts.empty() ? Chunk() : first_chunk(doubtful);
  for (std::size_t t = 0; t < doubtful.texts.size(); ++t) {
    int lead_of_text = 0;
    for (const auto& row : std::span(chunk.texts).first(std::min(kRowsJudged, chunk.texts.size()))) {
      const ParsedField::Kind kind = read_field(trim(row[t]), {}).kind;
      if (kind != ParsedField::Kind::kMissing) lead_of_text += kind == ParsedField::Kind::kText ? 1 : -1;
    }
    columns[doubtful.texts[t]].is_text = lead_of_text > 0;
  }
  return columns;
}

/// One table's part of a survey.
class TableSurveyor {
 public:
  TableSurveyor(Table& table, std::size_t number, LogSurvey& survey) : table_(table), number_(number), survey_(survey) {
    for (std::size_t c = 0; c < survey.columns.size(); ++c) {
      const LogSurvey::Column& column = survey.columns[c];
      const std::vector<std::size_t> positions = number == 0 ? std::vector{c} : table.positions_of(column.name);
      if (column.is_text || positions.empty()) continue;
      if (lower_case(column.name) == kStepColumn) step_ = read_.size();
      if (is_time_column(column.name) && !time_) time_ = read_.size();
      read_.push_back(c);
      selection_.numbers.push_back(positions.front());
    }
    selection_.tolerates_text = true;
    if (survey.has_episodes) selection_.episode = locate_columns(table, {&kEpisodeColumn, 1}).front();
  }

  void run() {
    std::ranges::move(table_.notes(), std::back_inserter(survey_.notes));
    std::ranges::for_each(table_.left_out(), [&](const std::string& part) { leave_out(part); });
    const Table::Reader reader = table_.open(selection_);
    for (bool goes_on = true; goes_on;) goes_on = add_next_chunks(reader);
    add_gaps();
  }

 private:
  void leave_out(const std::string& part) {
    if (std::ranges::count(survey_.left_out, part) == 0) survey_.left_out.push_back(part);
  }

  /// Whether there may be more.
  bool add_next_chunks(const Table::Reader& reader) {
    InterruptScope::poll();
    const std::size_t most = 4 * thread_count();
    std::vector<Table::Parser> parsers;
    while (parsers.size() < most && parsers.emplace_back(reader())) {
    }
    const bool has_ended = !parsers.back();
    if (has_ended) parsers.pop_back();
    std::vector<Chunk> chunks(parsers.size());
    parallel_for(chunks.size(), [&](std::size_t i) { chunks[i] = parsers[i](); });
    const auto faulty = std::ranges::find_if(chunks, [](const Chunk& chunk) { return chunk.fault.has_value(); });
    if (faulty != chunks.end()) chunks.erase(faulty + 1, chunks.end());
    parallel_for(read_.size(), [&](std::size_t c) {
      for (const Chunk& chunk : chunks) add_values(chunk.columns[c], survey_.columns[read_[c]]);
    });
    for (const Chunk& chunk : chunks) {
      add(chunk);
      if (chunk.fault) {
        const std::string fault = fmt::format("{}: {}", table_.where(place_ + chunk.fault->place), chunk.fault->cause);
        if (survey_.columns.empty()) throw InputError(fault);
        survey_.gaps.push_back(fault + ". Nothing below it was read.");
        return false;
      }
      place_ += chunk.span;
    }
    return !has_ended;
  }

  void add(const Chunk& chunk) {
    for (const std::string& column : chunk.late_columns)
      leave_out(printable(column) + " (it comes too late to be a column)");
    std::ranges::copy(chunk.assumptions, std::back_inserter(survey_.assumptions));
    if (chunk.tolerated_text && !std::exchange(has_stray_text_, true))
      survey_.gaps.push_back(
          fmt::format("{}: {}.", table_.where(place_ + chunk.tolerated_text->place), chunk.tolerated_text->cause));
    survey_.rows += chunk.places.size();
    for_each_episode_run(chunk, [&](const std::string& name, std::size_t begin, std::size_t end) {
      if (survey_.has_episodes && name.empty()) return;
      const std::size_t episode = ledger_.find_or_add(name, name);
      if (episode == last_times_.size()) {
        survey_.episodes.push_back({number_, name});
        last_times_.push_back(NAN);
      }
      survey_.episodes[survey_.episodes.size() - last_times_.size() + episode].rows += end - begin;
      add_steps(chunk, begin, end, episode);
      if (time_) add_times(chunk, begin, end, last_times_[episode]);
    });
    if (damaged_rows_ == 0 && !chunk.damaged_rows.empty())
      first_damage_ = table_.where(place_ + chunk.damaged_rows[0].place) + ": " + chunk.damaged_rows[0].cause;
    damaged_rows_ += chunk.damaged_rows.size();
    empty_rows_ += chunk.empty_rows.size();
    partial_episodes_ += chunk.partial_episodes.size();
  }

  static void add_values(const std::vector<double>& values, LogSurvey::Column& column) {
    double low = column.low;
    double high = column.high;
    std::size_t missing = 0;
    std::size_t flags = 0;
    for (const double value : values) {
      // A comparison with NaN is false, so these pass over it.
      low = std::min(low, value);
      high = std::max(high, value);
      missing += std::isnan(value) ? 1 : 0;
      flags += value == 0 || value == 1 ? 1 : 0;
    }
    std::tie(column.low, column.high) = std::pair(low, high);
    column.missing += missing;
    column.is_flag = column.is_flag && flags + missing == values.size();
  }

  void add_steps(const Chunk& chunk, std::size_t begin, std::size_t end, std::size_t episode) {
    if (!step_) return ledger_.add_rows(episode, end - begin);
    std::vector<double> steps(&chunk.columns[*step_][begin], &chunk.columns[*step_][begin] + (end - begin));
    std::erase_if(steps, [](double step) { return std::isnan(step); });
    ledger_.add_steps(episode, steps);
  }

  void add_times(const Chunk& chunk, std::size_t begin, std::size_t end, double& last) {
    for (std::size_t row = begin; row < end; ++row) {
      const double time = chunk.columns[time_.value()][row];
      const double stride = time - std::exchange(last, time);
      if (!(stride >= 0)) continue;
      clock_.mean_stride += (stride - clock_.mean_stride) / static_cast<double>(++strides_);
      if (stride <= clock_.longest_stride) continue;
      clock_.longest_stride = stride;
      clock_.longest_at = table_.where(place_ + chunk.places[row]);
    }
  }

  void add_gaps() {
    const auto add = [&](const std::string& gap) { survey_.gaps.push_back(table_.name() + ": " + gap + '.'); };
    survey_.has_damage = survey_.has_damage || damaged_rows_ > 0;
    if (damaged_rows_ > 0)
      survey_.gaps.push_back(fmt::format("{} ({} in all).", first_damage_, counted(damaged_rows_, "damaged line")));
    if (empty_rows_ > 0) add(counted(empty_rows_, "empty row"));
    if (partial_episodes_ > 0) add(counted(partial_episodes_, "episode") + " whose start or end is not in it");
    if (const std::optional<std::string> fault = ledger_.fault()) add(*fault);
    if (!time_ || strides_ == 0) return;
    clock_.column = survey_.columns[read_[*time_]].name;
    if (!survey_.clock || clock_.longest_stride > survey_.clock->longest_stride) survey_.clock = clock_;
  }

  Table& table_;
  std::size_t number_;
  LogSurvey& survey_;
  Selection selection_;
  /// The survey's column for each that is read, and the places among those of the step and the time.
  std::vector<std::size_t> read_;
  std::optional<std::size_t> step_;
  std::optional<std::size_t> time_;

  std::uint64_t place_ = 0;
  EpisodeLedger ledger_;
  /// By episode.
  std::vector<double> last_times_;
  LogSurvey::Clock clock_;
  std::uint64_t strides_ = 0;
  bool has_stray_text_ = false;
  std::uint64_t damaged_rows_ = 0;
  std::string first_damage_;
  std::uint64_t empty_rows_ = 0;
  std::uint64_t partial_episodes_ = 0;
};

LogSurvey survey_of_columns(const Trace& trace, std::vector<LogSurvey::Column> columns) {
  LogSurvey survey{.name = trace.name(),
                   .columns = std::move(columns),
                   .has_episodes = trace.has(kEpisodeColumn),
                   .assumptions = trace.assumptions()};
  for (std::size_t t = 0; t < trace.tables().size(); ++t) TableSurveyor(*trace.tables()[t], t, survey).run();
  return survey;
}

}  // namespace

LogSurvey LogSurvey::of(const Trace& trace) {
  LogSurvey survey = survey_of_columns(trace, classified_columns(*trace.tables().front()));
  std::set<std::string> partial;
  for (const auto& table : trace.tables()) {
    if (table->columns() != trace.columns())
      std::ranges::copy_if(table->columns(), std::inserter(partial, partial.end()), [&](const std::string& column) {
        return trace.tables().front()->positions_of(column).empty();
      });
  }
  for (const std::string& column : partial) survey.left_out.push_back(printable(column) + " (the first file lacks it)");
  return survey;
}

LogSurvey LogSurvey::of_episodes(const Trace& trace) { return survey_of_columns(trace, {}); }

bool is_time_column(const std::string& name) {
  static const std::set<std::string> kUsual{"t",     "time",   "timestamp", "timestamps", "stamp",
                                            "times", "time_s", "sim_time",  "__time",     "%time"};
  return kUsual.contains(lower_case(name));
}

}  // namespace lpcheck
