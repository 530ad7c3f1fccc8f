#include "frontends/formats/traces/held_values.hpp"

#include <algorithm>
#include <cmath>

#include "frontends/formats/traces/serial_reader.hpp"
#include "lib/support/error.hpp"
#include "lib/support/text.hpp"
#include "lib/trace/episode_ledger.hpp"
#include "lib/trace/trace.hpp"

namespace lpcheck {
namespace {

/// A sensor that has been silent for so many of its usual periods has probably stopped.
constexpr double kMostSilentPeriods = 10;

/// One held column, in one pass. Ages and gaps count rows.
class HeldColumn {
 public:
  HeldColumn(std::size_t position, std::optional<std::uint64_t> max_age) : position_(position), max_age_(max_age) {}

  void forget() { last_.reset(); }

  double filled(double value) {
    ++age_;
    if (!is_gap(value)) {
      if (last_) add_period(age_);
      last_ = value;
      age_ = 0;
      return value;
    }
    if (!last_ || (max_age_ && age_ > *max_age_)) return value;
    if (!std::isnan(*last_)) oldest_ = std::max(oldest_, age_);
    return *last_;
  }

  [[nodiscard]] std::optional<Assumption> assumption(const Table& table) const {
    // The longest silence is the one in doubt, so it does not count towards what is usual.
    const double period =
        periods_ < 2 ? 1 : static_cast<double>(period_sum_ - longest_period_) / static_cast<double>(periods_ - 1);
    if (max_age_ || static_cast<double>(oldest_) <= kMostSilentPeriods * period) return std::nullopt;
    return Assumption{
        Assumption::Kind::kHeldValue, "--max-age",
        fmt::format("{}: a value of {} was held for {}, far longer than its usual gap; accept that with --max-age {}, "
                    "or give a lower limit, past which it is missing",
                    table.name(), quote(table.columns()[position_]), counted(oldest_, "row"), oldest_)};
  }

 private:
  void add_period(std::uint64_t rows) {
    ++periods_;
    period_sum_ += rows;
    longest_period_ = std::max(longest_period_, rows);
  }

  std::size_t position_;
  std::optional<std::uint64_t> max_age_;
  std::optional<double> last_;
  std::uint64_t age_ = 0;
  std::uint64_t oldest_ = 0;
  std::uint64_t periods_ = 0;
  std::uint64_t period_sum_ = 0;
  std::uint64_t longest_period_ = 0;
};

/// One pass.
class ValueHolder {
 public:
  ValueHolder(const Selection& selection, const std::vector<bool>& is_held, std::optional<std::uint64_t> max_age)
      : width_(selection.numbers.size()) {
    for (std::size_t c = 0; c < width_; ++c) {
      if (is_held[selection.numbers[c]]) held_.emplace_back(c, HeldColumn(selection.numbers[c], max_age));
    }
  }

  [[nodiscard]] Chunk filled(Chunk chunk) {
    for (std::size_t row = 0, run = 0; row < chunk.places.size(); ++row) {
      if (run < chunk.episodes.size() && row == chunk.episodes[run].begin) enter(chunk.episodes[run++].label);
      for (auto& [c, column] : held_) chunk.columns[c][row] = column.filled(chunk.columns[c][row]);
    }
    return chunk;
  }

  /// It has no rows, and names the columns that were held for too long.
  [[nodiscard]] Chunk last_chunk(const Table& table) const {
    Chunk chunk{.columns = std::vector<std::vector<double>>(width_)};
    for (const auto& [c, column] : held_) {
      if (const auto assumption = column.assumption(table)) chunk.assumptions.push_back(*assumption);
    }
    return chunk;
  }

 private:
  void enter(std::string& label) {
    if (episode_name(label).empty()) label = episode_;
    if (std::exchange(episode_, label) == label) return;
    for (auto& [c, column] : held_) column.forget();
  }

  std::size_t width_;
  /// With the chunk's column.
  std::vector<std::pair<std::size_t, HeldColumn>> held_;
  std::string episode_;
};

class HeldTable : public DerivedTable {
 public:
  HeldTable(const std::shared_ptr<Table>& table, const std::vector<std::string>& held,
            std::optional<std::uint64_t> max_age)
      : DerivedTable(table, table->columns()), held_(held), is_held_(columns().size()), max_age_(max_age) {
    for (const std::size_t column : locate_columns(*table, held)) is_held_[column] = true;
  }

  [[nodiscard]] bool holds_values() const override { return true; }

  [[nodiscard]] std::vector<std::string> notes() const override {
    std::vector<std::string> notes = source().notes();
    notes.push_back(fmt::format("{}: gaps in {} hold the last value.", name(), abridge(held_, 4)));
    return notes;
  }

  [[nodiscard]] Reader open(const Selection& selection) override {
    return [this, reader = source().open(selection), holder = ValueHolder(selection, is_held_, max_age_),
            has_ended = false]() mutable -> Parser {
      if (has_ended) return {};
      const Parser parser = reader();
      has_ended = !parser;
      return parsed_already(has_ended ? holder.last_chunk(*this) : holder.filled(parser()));
    };
  }

 private:
  std::vector<std::string> held_;
  std::vector<bool> is_held_;
  std::optional<std::uint64_t> max_age_;
};

}  // namespace

std::shared_ptr<Table> with_held_values(const std::shared_ptr<Table>& table, const std::string& patterns,
                                        std::optional<std::uint64_t> max_age) {
  const std::vector<std::string> held = Trace({table}).match(patterns, "--hold");
  if (std::ranges::count(held, kRewardColumn, lower_case) > 0)
    refuse("--hold: a reward that was held would count twice in the return");
  return std::make_shared<HeldTable>(table, held, max_age);
}

}  // namespace lpcheck
