#include "frontends/formats/traces/held_values.hpp"

#include <algorithm>
#include <cmath>
#include <limits>

#include "frontends/formats/traces/serial_reader.hpp"
#include "lib/support/error.hpp"
#include "lib/support/text.hpp"
#include "lib/trace/episode_ledger.hpp"
#include "lib/trace/trace.hpp"

namespace lpcheck {
namespace {

/// One pass.
class ValueHolder {
 public:
  ValueHolder(const Selection& selection, const std::vector<bool>& is_held) {
    for (std::size_t c = 0; c < selection.numbers.size(); ++c) {
      if (is_held[selection.numbers[c]]) last_values_.emplace_back(c, kNoneYet);
    }
  }

  [[nodiscard]] Chunk filled(Chunk chunk) {
    for (std::size_t row = 0, run = 0; row < chunk.places.size(); ++row) {
      if (run < chunk.episodes.size() && row == chunk.episodes[run].begin) enter(chunk.episodes[run++].label);
      for (auto& [column, last] : last_values_) {
        double& value = chunk.columns[column][row];
        last = value = std::isnan(value) ? last : value;
      }
    }
    return chunk;
  }

 private:
  static constexpr double kNoneYet = std::numeric_limits<double>::quiet_NaN();

  void enter(std::string& label) {
    if (episode_name(label).empty()) label = episode_;
    if (std::exchange(episode_, label) == label) return;
    for (auto& [column, last] : last_values_) last = kNoneYet;
  }

  /// By the chunk's column.
  std::vector<std::pair<std::size_t, double>> last_values_;
  std::string episode_;
};

class HeldTable : public Table {
 public:
  HeldTable(std::shared_ptr<Table> source, const std::vector<std::string>& held)
      : Table(source->name(), source->columns()), source_(std::move(source)), held_(held), is_held_(columns().size()) {
    for (const std::size_t column : locate_columns(*this, held)) is_held_[column] = true;
  }

  [[nodiscard]] std::string where(std::uint64_t place) const override { return source_->where(place); }

  [[nodiscard]] std::vector<std::string> notes() const override {
    std::vector<std::string> notes = source_->notes();
    notes.push_back(fmt::format("{}: gaps in {} hold the last value.", name(), abridge(held_, 4)));
    return notes;
  }

  [[nodiscard]] Reader open(const Selection& selection) override {
    return [source = source_->open(selection), holder = ValueHolder(selection, is_held_)]() mutable -> Parser {
      const Parser parser = source();
      return parser ? parsed_already(holder.filled(parser())) : Parser();
    };
  }

 private:
  std::shared_ptr<Table> source_;
  std::vector<std::string> held_;
  std::vector<bool> is_held_;
};

}  // namespace

std::shared_ptr<Table> with_held_values(const std::shared_ptr<Table>& table, const std::string& patterns) {
  const std::vector<std::string> held = Trace({table}).match(patterns, "--hold");
  if (std::ranges::count(held, kRewardColumn, lower_case) > 0)
    refuse("--hold: a reward that was held would count twice in the return");
  return std::make_shared<HeldTable>(table, held);
}

}  // namespace lpcheck
