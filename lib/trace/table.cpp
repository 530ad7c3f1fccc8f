#include "lib/trace/table.hpp"

#include <algorithm>
#include <cmath>
#include <limits>
#include <numeric>
#include <utility>

#include "lib/support/error.hpp"

namespace lpcheck {

Chunk slice_chunk(std::size_t begin, std::size_t end, const Selection& selection, const ColumnSlice& slice) {
  Chunk chunk{.span = end - begin};
  chunk.places.resize(end - begin);
  std::iota(chunk.places.begin(), chunk.places.end(), 0);
  for (const std::size_t column : selection.numbers) {
    for (double& value : chunk.columns.emplace_back(slice(column, begin, end))) {
      if (std::isfinite(value)) continue;
      value = std::numeric_limits<double>::quiet_NaN();
      chunk.has_missing = true;
    }
  }
  chunk.texts.resize(selection.texts.empty() ? 0 : end - begin);
  for (const std::size_t column : selection.texts) {
    const std::vector<double> values = slice(column, begin, end);
    for (std::size_t row = 0; row < values.size(); ++row) chunk.texts[row].push_back(fmt::format("{}", values[row]));
  }
  if (selection.episode) {
    const std::vector<double> ids = slice(*selection.episode, begin, end);
    for (std::size_t row = 0; row < ids.size(); ++row) {
      if (row > 0 && ids[row] == ids[row - 1]) continue;
      chunk.episodes.push_back({row, std::isfinite(ids[row]) ? fmt::format("{}", ids[row]) : ""});
    }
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
      values_.empty() ? 0 : values_.front().size(),
      [selection, slice](std::size_t begin, std::size_t end) { return slice_chunk(begin, end, selection, slice); });
}

Table::Reader read_in_slices(std::size_t rows, std::function<Chunk(std::size_t begin, std::size_t end)> chunk) {
  return [rows, chunk = std::move(chunk), next = std::size_t{0}]() mutable -> Table::Parser {
    if (next == rows) return {};
    const std::size_t begin = std::exchange(next, std::min(rows, next + kSliceRows));
    return [=, end = next] { return chunk(begin, end); };
  };
}

}  // namespace lpcheck
