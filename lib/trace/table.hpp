#pragma once

#include <bit>
#include <cmath>
#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <set>
#include <string>
#include <unordered_map>
#include <vector>

#include "lib/support/assumption.hpp"

namespace lpcheck {

/// The NaN that stands for an infinite value. Like any other it is missing, but it is no gap that may be filled.
inline constexpr std::uint64_t kInfiniteValueBits = 0x7FF8000000000001;
inline constexpr double kInfiniteValue = std::bit_cast<double>(kInfiniteValueBits);
inline bool is_gap(double value) {
  return std::isnan(value) && std::bit_cast<std::uint64_t>(value) != kInfiniteValueBits;
}

/// What to read from a table, by column position.
struct Selection {
  std::vector<std::size_t> numbers;
  std::optional<std::size_t> episode;  ///< read as text, since episodes may have names
  /// Further columns to pass on as they are written.
  std::vector<std::size_t> texts;
  /// Text among the numbers is then a missing value, and no fault.
  bool tolerates_text = false;
};

/// Neighbouring rows of one episode.
struct LabelRun {
  std::size_t begin = 0;
  std::string label;
};

/// A stretch of a table. It is parsed without knowing what came before, so its line numbers are relative.
struct Chunk {
  struct Fault {
    std::uint64_t place;
    std::string cause;
  };

  /// One for each selected number. A missing value is NaN.
  std::vector<std::vector<double>> columns;
  std::vector<std::vector<std::string>> texts;  ///< for each row, the selected texts, if any were selected
  std::vector<LabelRun> episodes;
  /// The line (or row) of each row, counted from 0 at the chunk's start.
  std::vector<std::uint32_t> places;
  /// The places of rows in which every field is empty, such as `,,,`. They are not among the rows above.
  std::vector<std::uint32_t> empty_rows;
  /// Rows that cannot be read, though the rest can, such as a line that a power loss cut. They are not among the rows.
  std::vector<Fault> damaged_rows;
  /// The labels of episodes, here or earlier, whose start or end is known not to be in the table.
  std::vector<std::string> partial_episodes;
  /// The table has shown which of its episodes ended, so the others are not cut short.
  bool knows_episode_ends = false;
  /// The first text that was tolerated among the numbers.
  std::optional<Fault> tolerated_text;
  /// What only the rows show: that a value was held for too long, say.
  std::vector<Assumption> assumptions;
  /// Names that turn up here, too late to be columns.
  std::set<std::string> late_columns;
  /// The lines (or rows) that the chunk spans.
  std::uint64_t span = 0;
  bool has_missing = false;
  /// Why parsing stopped. The rows before it are still there.
  std::optional<Fault> fault;
};

/// One file of a trace, in any format.
class Table {
 public:
  /// Parses one chunk. Parsers run in parallel.
  using Parser = std::function<Chunk()>;
  /// Fetches the next chunk's bytes and gives their parser, or an empty function at the end.
  using Reader = std::function<Parser()>;

  Table(std::string name, std::vector<std::string> columns);
  virtual ~Table() = default;
  Table(const Table&) = delete;
  Table& operator=(const Table&) = delete;

  [[nodiscard]] const std::string& name() const { return name_; }
  [[nodiscard]] const std::vector<std::string>& columns() const { return columns_; }
  /// The positions of the columns of that name. An exact name wins; otherwise letter case may differ.
  [[nodiscard]] std::vector<std::size_t> positions_of(const std::string& column) const;
  /// How the file was read, where that is not plain, each as a sentence that names the file.
  [[nodiscard]] virtual std::vector<std::string> notes() const { return {}; }
  /// The parts of the file that give no column, each as its name and, in parentheses, the reason.
  [[nodiscard]] virtual std::vector<std::string> left_out() const { return {}; }
  /// Whether it fills gaps with earlier values, so that its chunks may bring assumptions of their own.
  [[nodiscard]] virtual bool holds_values() const { return false; }
  /// In a table of last observations: whether the column has no value there, and repeats the last step's for a filter.
  [[nodiscard]] virtual bool repeats_last_step(std::size_t /*column*/) const { return false; }
  /// What the reader guessed or left out, and that could alter a verdict.
  [[nodiscard]] virtual std::vector<Assumption> assumptions() const { return {}; }
  /// The states in which the episodes ended, if the file has them. No action follows them, so they are no steps.
  [[nodiscard]] virtual std::shared_ptr<Table> last_observations() const { return nullptr; }
  /// Names a place for messages, as `trace.csv:12`. Places count from 0 at the first chunk's start.
  [[nodiscard]] virtual std::string where(std::uint64_t place) const = 0;
  /// Starts a pass over the rows.
  [[nodiscard]] virtual Reader open(const Selection& selection) = 0;

 private:
  std::string name_;
  std::vector<std::string> columns_;
  std::unordered_map<std::string, std::vector<std::size_t>> by_lower_case_;
};

/// Another table with columns added or changed. It passes on all that the other says of its file.
class DerivedTable : public Table {
 public:
  DerivedTable(std::shared_ptr<Table> source, std::vector<std::string> columns)
      : Table(source->name(), std::move(columns)), source_(std::move(source)) {}

  [[nodiscard]] std::vector<std::string> notes() const override { return source_->notes(); }
  [[nodiscard]] std::vector<std::string> left_out() const override { return source_->left_out(); }
  [[nodiscard]] bool holds_values() const override { return source_->holds_values(); }
  [[nodiscard]] std::vector<Assumption> assumptions() const override { return source_->assumptions(); }
  [[nodiscard]] std::shared_ptr<Table> last_observations() const override { return source_->last_observations(); }
  [[nodiscard]] std::string where(std::uint64_t place) const override { return source_->where(place); }

 protected:
  [[nodiscard]] Table& source() const { return *source_; }

 private:
  std::shared_ptr<Table> source_;
};

/// A table whose columns are already in memory.
class MemoryTable : public Table {
 public:
  MemoryTable(std::string name, std::vector<std::string> columns, std::vector<std::vector<double>> values);

  [[nodiscard]] const std::vector<std::vector<double>>& values() const { return values_; }
  [[nodiscard]] std::string where(std::uint64_t place) const override;
  [[nodiscard]] Reader open(const Selection& selection) override;

 private:
  std::vector<std::vector<double>> values_;
};

/// Gives a column's values for the rows from `begin` up to `end`.
using ColumnSlice = std::function<std::vector<double>(std::size_t column, std::size_t begin, std::size_t end)>;
/// Gives the same rows as text, for a column of names or of integers that a double may not hold; otherwise nothing.
using TextSlice = std::function<std::vector<std::string>(std::size_t column, std::size_t begin, std::size_t end)>;
/// The chunk of any table that is stored by column.
Chunk slice_chunk(std::size_t begin, std::size_t end, const Selection& selection, const ColumnSlice& slice,
                  const TextSlice& text_slice = {});
inline constexpr std::size_t kSliceRows = 2048;
/// The rows of a chunk with so many columns. Frames of a camera take fewer, or a chunk would take gigabytes.
std::size_t rows_per_slice(std::size_t columns);
/// The reader of a table in memory.
Table::Reader read_in_slices(std::size_t rows, const Selection& selection,
                             std::function<Chunk(std::size_t begin, std::size_t end)> chunk);

}  // namespace lpcheck
