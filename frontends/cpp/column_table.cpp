#include "frontends/cpp/column_table.hpp"

#include <algorithm>
#include <cmath>

#include "frontends/formats/float32.hpp"
#include "frontends/formats/traces/fields.hpp"
#include "lib/support/error.hpp"
#include "lib/support/text.hpp"

namespace lpcheck::api {
namespace {

class ColumnTable : public Table {
 public:
  ColumnTable(const std::string& name, std::vector<std::string> names, std::vector<Column> columns)
      : Table(name, std::move(names)), values_(std::move(columns)) {}

  [[nodiscard]] std::string where(std::uint64_t place) const override {
    return fmt::format("{}, row {}", name(), place);
  }

  [[nodiscard]] Reader open(const Selection& selection) override {
    return read_in_slices(
        values_.empty() ? 0 : values_.front().values.size(), selection,
        [this, selection](std::size_t begin, std::size_t end) { return chunk(selection, begin, end); });
  }

 private:
  [[nodiscard]] Chunk chunk(const Selection& selection, std::size_t first, std::size_t last) const {
    const auto labels = [&](std::size_t position, std::size_t begin, std::size_t end) {
      const Column& column = values_[position];
      std::vector<std::string> slice(column.labels.empty() ? 0 : end - begin);
      for (std::size_t row = 0; row < slice.size(); ++row) {
        const double value = column.values[begin + row];
        if (!std::isnan(value)) slice[row] = column.labels[static_cast<std::size_t>(value)];
      }
      return slice;
    };
    const auto numbers = [&](std::size_t position, std::size_t begin, std::size_t end) {
      const Column& column = values_[position];
      if (!column.labels.empty()) return numbers_in_strings(labels(position, begin, end), *this, position, selection);
      std::vector<double> slice(column.values.data() + begin, column.values.data() + end);
      if (column.float32) {
        for (double& value : slice) value = widen_logged(static_cast<float>(value));
      }
      return slice;
    };
    return slice_chunk(first, last, selection, numbers, labels);
  }

  std::vector<Column> values_;
};

}  // namespace

std::shared_ptr<Table> table_of_columns(std::vector<Column> columns, const std::string& name) {
  std::vector<std::string> names;
  for (const Column& column : columns) {
    names.push_back(column.name);
    if (column.values.size() != columns.front().values.size()) {
      refuse("{}: column {} has {}, but {} has {}", name, quote(column.name), counted(column.values.size(), "row"),
             quote(columns.front().name), with_commas(columns.front().values.size()));
    }
    const auto is_stray = [&](double value) {
      return value < 0 || value > std::floor(value) || value >= static_cast<double>(column.labels.size());
    };
    if (!column.labels.empty() && std::ranges::any_of(column.values, is_stray))
      refuse("{}: column {} has a value that is not the position of one of its labels", name, quote(column.name));
  }
  return std::make_shared<ColumnTable>(name, std::move(names), std::move(columns));
}

}  // namespace lpcheck::api
