#include "lib/trace/table.hpp"

#include <algorithm>
#include <cmath>
#include <limits>
#include <numeric>
#include <utility>

#include "lib/support/error.hpp"
#include "lib/support/simd.hpp"
#include "lib/support/text.hpp"

namespace lpcheck {
namespace {

std::vector<LabelRun> runs_of_numbers(const std::vector<double>& ids) {
  std::vector<LabelRun> runs;
  for (std::size_t row = 0; row < ids.size(); ++row) {
    if (row > 0 && ids[row] == ids[row - 1]) continue;
    runs.push_back({row, std::isfinite(ids[row]) ? fmt::format("{}", ids[row]) : ""});
  }
  return runs;
}

std::vector<LabelRun> runs_of_labels(const std::vector<std::string>& labels) {
  std::vector<LabelRun> runs;
  for (std::size_t row = 0; row < labels.size(); ++row) {
    if (row == 0 || labels[row] != labels[row - 1]) runs.push_back({row, labels[row]});
  }
  return runs;
}

}  // namespace

Table::Table(std::string name, std::vector<std::string> columns)
    : name_(std::move(name)), columns_(std::move(columns)), by_lower_case_(columns_.size()) {
  for (std::size_t i = 0; i < columns_.size(); ++i) by_lower_case_[lower_case(columns_[i])].push_back(i);
}

std::vector<std::size_t> Table::positions_of(const std::string& column) const {
  const auto alike = by_lower_case_.find(lower_case(column));
  if (alike == by_lower_case_.end()) return {};
  std::vector<std::size_t> exact = alike->second;
  std::erase_if(exact, [&](std::size_t position) { return columns_[position] != column; });
  return exact.empty() ? alike->second : exact;
}

Chunk slice_chunk(std::size_t begin, std::size_t end, const Selection& selection, const ColumnSlice& slice,
                  const TextSlice& text_slice) {
  Chunk chunk{.span = end - begin};
  chunk.places.resize(end - begin);
  std::iota(chunk.places.begin(), chunk.places.end(), 0);
  chunk.columns.reserve(selection.numbers.size());
  for (const std::size_t column : selection.numbers) {
    std::vector<double>& values = chunk.columns.emplace_back(slice(column, begin, end));
    if (are_finite(values)) continue;
    for (double& value : values) {
      if (std::isfinite(value)) continue;
      value = std::isinf(value) ? kInfiniteValue : std::numeric_limits<double>::quiet_NaN();
      chunk.has_missing = true;
    }
  }
  const auto as_text = [&](std::size_t column) {
    return text_slice ? text_slice(column, begin, end) : std::vector<std::string>();
  };
  chunk.texts.resize(selection.texts.empty() ? 0 : end - begin);
  for (const std::size_t column : selection.texts) {
    std::vector<std::string> texts = as_text(column);
    if (texts.empty()) {
      for (const double value : slice(column, begin, end)) texts.push_back(fmt::format("{}", value));
    }
    for (std::size_t row = 0; row < texts.size(); ++row) chunk.texts[row].push_back(std::move(texts[row]));
  }
  if (selection.episode) {
    const std::vector<std::string> labels = as_text(*selection.episode);
    chunk.episodes = labels.empty() ? runs_of_numbers(slice(*selection.episode, begin, end)) : runs_of_labels(labels);
  }
  return chunk;
}

MemoryTable::MemoryTable(std::string name, std::vector<std::string> columns, std::vector<std::vector<double>> values)
    : Table(std::move(name), std::move(columns)), values_(std::move(values)) {
  const auto ragged = [&](const std::vector<double>& column) { return column.size() != values_.front().size(); };
  if (values_.size() != this->columns().size() || std::ranges::any_of(values_, ragged)) {
    refuse("{}: every column needs a name and the same number of rows", this->name());
  }
}

std::string MemoryTable::where(std::uint64_t place) const { return fmt::format("{}, row {}", name(), place); }

Table::Reader MemoryTable::open(const Selection& selection) {
  const ColumnSlice slice = [this](std::size_t column, std::size_t begin, std::size_t end) {
    return std::vector<double>(values_[column].data() + begin, values_[column].data() + end);
  };
  return read_in_slices(
      values_.empty() ? 0 : values_.front().size(), selection,
      [selection, slice](std::size_t begin, std::size_t end) { return slice_chunk(begin, end, selection, slice); });
}

std::size_t rows_per_slice(std::size_t columns) {
  constexpr std::size_t kMostValues = std::size_t{1} << 20U;
  // A network runs on this many at once.
  constexpr std::size_t kFewestRows = 32;
  return std::clamp(std::bit_floor(kMostValues / std::max<std::size_t>(columns, 1)), kFewestRows, kSliceRows);
}

Table::Reader read_in_slices(std::size_t rows, const Selection& selection,
                             std::function<Chunk(std::size_t begin, std::size_t end)> chunk) {
  return [rows, step = rows_per_slice(selection.numbers.size()), chunk = std::move(chunk),
          next = std::size_t{0}]() mutable -> Table::Parser {
    if (next == rows) return {};
    const std::size_t begin = std::exchange(next, std::min(rows, next + step));
    return [=, end = next] { return chunk(begin, end); };
  };
}

}  // namespace lpcheck
