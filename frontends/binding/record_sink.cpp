#include "frontends/binding/record_sink.hpp"

#include <cmath>
#include <limits>

#include "frontends/formats/traces/csv_writer.hpp"
#include "lib/support/assumption.hpp"
#include "lib/support/error.hpp"
#include "lib/support/number_lists.hpp"
#include "lib/support/numbers.hpp"
#include "lib/support/parallel.hpp"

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

void CsvSink::begin(const std::vector<std::string>& columns) {
  std::vector<std::string> all = columns;
  for (const Assumption& open : open_among(AssumptionLog::so_far())) {
    if (std::ranges::count(all, stored_name(open.kind)) > 0) continue;
    all.push_back(stored_name(open.kind));
    marks_.emplace_back("1");
  }
  file_.write(kEpisodeColumn + ',' + kStepColumn + ',' + csv_line(all));
}

void CsvSink::add(std::span<const RecordedRow> rows) {
  constexpr std::size_t kRowsPerTask = 128;
  std::vector<std::string> pieces((rows.size() + kRowsPerTask - 1) / kRowsPerTask);
  parallel_for(pieces.size(), [&](std::size_t p) {
    std::string& text = pieces[p];
    const std::size_t first = p * kRowsPerTask;
    for (const RecordedRow& row : rows.subspan(first, std::min(kRowsPerTask, rows.size() - first))) {
      append_csv_cell(text, row.episode);
      append_each_after_comma(text, std::span(&row.step, 1));
      append_each_after_comma(text, row.given);
      append_each_after_comma(text, row.computed);
      for (const std::string& cell : row.texts) append_csv_cell(text += ',', cell);
      for (const std::string& mark : marks_) text += ',' + mark;
      text += '\n';
    }
  });
  for (const std::string& text : pieces) file_.write(text);
}

}  // namespace lpcheck
