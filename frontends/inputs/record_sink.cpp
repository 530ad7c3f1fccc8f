#include "frontends/inputs/record_sink.hpp"

#include <cmath>
#include <limits>

#include "lib/support/error.hpp"
#include "lib/support/numbers.hpp"

namespace lpcheck {

void RecordedRow::add_computed(std::span<const double> values) {
  for (const double value : values) {
    if (!(std::abs(value) <= std::numeric_limits<float>::max()))
      refuse("the policy gives {}, which a trace cannot hold; check --observation and the states", value);
  }
  computed.insert(computed.end(), values.begin(), values.end());
}

void MemorySink::begin(const std::vector<std::string>& columns) {
  names_ = {kEpisodeColumn, kStepColumn};
  names_.insert(names_.end(), columns.begin(), columns.end());
  columns_.assign(names_.size(), {});
}

void MemorySink::add(std::span<const RecordedRow> rows) {
  for (const RecordedRow& row : rows) {
    auto column = columns_.begin();
    (column++)->push_back(std::stod(row.episode));
    (column++)->push_back(row.step);
    for (const double value : row.given) (column++)->push_back(value);
    for (const float value : row.computed) (column++)->push_back(widen_by_decimal(value));
  }
}

TraceSource MemorySink::trace(const std::string& name) && {
  return {.tables = {std::make_shared<MemoryTable>(name, names_, std::move(columns_))}};
}

}  // namespace lpcheck
