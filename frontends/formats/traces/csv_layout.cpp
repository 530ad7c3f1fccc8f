// Each possible separator gives one reading of the first lines. In a reading, the columns that hold numbers in most
// rows show where the data begins, and the header is the line above the data with the most names over those columns.
#include "frontends/formats/traces/csv_layout.hpp"

#include <algorithm>
#include <array>
#include <map>
#include <set>
#include <tuple>

#include "frontends/formats/traces/episode_flags.hpp"
#include "frontends/formats/traces/records.hpp"
#include "frontends/formats/traces/vector_fields.hpp"
#include "lib/support/error.hpp"
#include "lib/support/limits.hpp"
#include "lib/support/text.hpp"

namespace lpcheck {
namespace {

constexpr std::size_t kSampleRows = 200;

/// Whether text reads as a measurement that went wrong, such as `ERR`, `?` or `tensor(0.5)`, which no unit does.
bool looks_like_bad_value(const std::string& field) {
  static constexpr std::array<std::string_view, 14> kSigns{
      "nan", "inf", "err", "fail", "invalid", "missing", "undef", "null", "nil", "timeout", "overflow", "0x", "?", "#"};
  const std::string text = lower_case(field);
  const auto is_digit = [](char c) { return c >= '0' && c <= '9'; };
  for (std::size_t i = 1; i + 1 < text.size(); ++i) {
    if (text[i] == '.' && is_digit(text[i - 1]) && is_digit(text[i + 1])) return true;
  }
  return text != "#" && text.find("nano") == std::string::npos &&
         std::ranges::any_of(kSigns, [&](std::string_view sign) { return text.find(sign) != std::string::npos; });
}

struct SampleLine {
  Record record;
  std::size_t end_offset = 0;
  std::size_t end_line = 0;
  std::vector<ParsedField> parsed;

  [[nodiscard]] bool is_row() const { return !record.is_comment && !record.is_blank(); }
  [[nodiscard]] bool is_numeric(std::size_t column) const {
    return column < record.fields.size() && !record.fields[column].empty() &&
           parsed[column].kind != ParsedField::Kind::kText;
  }
  [[nodiscard]] bool is_text(std::size_t column) const {
    return column < parsed.size() && parsed[column].kind == ParsedField::Kind::kText;
  }
  /// As `0,1,2`, or `,0,1,2` with pandas's index.
  [[nodiscard]] bool counts_columns() const {
    const std::size_t first = record.fields.front().empty() ? 1 : 0;
    for (std::size_t column = first; column < record.fields.size(); ++column) {
      if (record.fields[column] != std::to_string(column - first)) return false;
    }
    return record.fields.size() > 1;
  }
  [[nodiscard]] bool is_bad_value(std::size_t column) const {
    return is_text(column) && looks_like_bad_value(record.fields[column]);
  }
};

class Reading {
 public:
  Reading(std::string_view sample, char separator) : separator_(separator) {
    split(sample);
    find_numeric_columns();
    find_header();
  }

  /// Ranks readings: first by having numbers, then by a header as wide as the rows, then by leaving vectors whole,
  /// then by more numeric columns.
  [[nodiscard]] auto merit() const {
    const std::size_t names = header_ != nullptr ? header_->record.width() : 0;
    const bool fits =
        !numeric_.empty() && header_ != nullptr && names <= width_ && numeric_.back() < header_->parsed.size();
    return std::tuple(!numeric_.empty(), fits, !cuts_brackets(), numeric_.size(), separator_ == ' ' ? 0 : names);
  }

  [[nodiscard]] CsvLayout layout(const std::string& name, std::optional<char> decimal_mark) const {
    if (header_ == nullptr && first_data_ == nullptr) return {};
    if (header_ == nullptr) {
      refuse("{}:{}: there is no header row; the first line must name the columns", name, first_data_->end_line);
    }
    const SampleLine& last = units_ != nullptr ? *units_ : *header_;
    CsvLayout found{separator_,
                    {decimal_mark.value_or(evident_mark()), decimal_mark.has_value()},
                    {},
                    last.end_offset,
                    last.end_line,
                    first_data_ != nullptr,
                    units_ != nullptr,
                    header_->counts_columns()};
    found.columns = header_->record.fields;
    found.title_lines = static_cast<std::size_t>(
        std::count_if(lines_.data(), header_, [](const SampleLine& line) { return line.is_row(); }));
    // A separator that ends only the header does not make a column.
    while (found.columns.size() > width_ && found.columns.back().empty()) found.columns.pop_back();
    spread_vectors(found);
    if (found.columns.size() > limits::kColumns) refuse("{}: more than {} columns", name, limits::kColumns);
    return found;
  }

 private:
  [[nodiscard]] bool cuts_brackets() const {
    const auto is_cut = [](const std::string& field) {
      return std::ranges::count(field, '[') + std::ranges::count(field, '(') !=
             std::ranges::count(field, ']') + std::ranges::count(field, ')');
    };
    return first_data_ != nullptr && std::ranges::any_of(first_data_->record.fields, is_cut);
  }

  void split(std::string_view sample) {
    constexpr std::size_t kSampleFields = 20000;
    SampleLine line;
    for (std::size_t rows = 0, fields = 0; rows < kSampleRows && (rows < 20 || fields < kSampleFields);) {
      const std::string_view rest = sample.substr(line.end_offset);
      line.record = read_record(rest, separator_);
      if (!line.record.complete) break;
      line.end_offset += line.record.bytes;
      line.end_line += line.record.lines;
      if (lines_.empty() && rest.starts_with("sep=")) continue;  // Excel's own hint
      if (line.record.is_blank() && !lines_.empty() && lines_.back().record.is_blank()) continue;
      line.parsed.clear();
      for (const std::string& field : line.record.fields) {
        // `[1]` is also how a row of units says that there is none.
        const bool is_vector = field != "[1]" && vector_elements(field);
        line.parsed.push_back(is_vector ? ParsedField{ParsedField::Kind::kNumber} : read_field(field, {}));
      }
      lines_.push_back(line);
      rows += line.is_row() ? 1 : 0;
      fields += line.parsed.size();
    }
  }

  void find_numeric_columns() {
    std::map<std::size_t, std::size_t> rows_of_width;
    for (const SampleLine& line : lines_) {
      if (!line.is_row()) continue;
      const std::size_t rows = ++rows_of_width[line.parsed.size()];
      if (rows >= rows_of_width[width_]) width_ = line.parsed.size();
    }
    // Unquoted commas in a file of one column are more likely separators than decimal marks.
    if (width_ == 1 && separator_ != ',') return;
    for (std::size_t column = 0; column < width_; ++column) {
      std::size_t numbers = 0;
      std::size_t texts = 0;
      for (const SampleLine& line : lines_) {
        if (!line.is_row() || line.parsed.size() != width_) continue;
        numbers += line.is_numeric(column) ? 1 : 0;
        texts += line.is_text(column) && numbers > 0 ? 1 : 0;
      }
      if (numbers > texts) numeric_.push_back(column);
    }
  }

  void find_header() {
    const auto count = [&](const SampleLine& line, bool (SampleLine::*kind)(std::size_t) const) {
      return static_cast<std::size_t>(
          std::ranges::count_if(numeric_, [&](std::size_t column) { return (line.*kind)(column); }));
    };
    std::size_t most_names = 0;
    bool after_gap = false;
    const SampleLine* last_comment = nullptr;
    for (const SampleLine& line : lines_) {
      after_gap = after_gap || line.record.is_blank();
      if (line.record.is_comment) last_comment = &line;
      if (!line.is_row()) continue;
      if (header_ == nullptr && line.parsed.size() == width_ && line.counts_columns()) {
        std::tie(header_, most_names) = std::pair(&line, width_);
        continue;
      }
      const std::size_t names = numeric_.empty() ? line.record.width() : count(line, &SampleLine::is_text);
      if (names == 0 && 2 * count(line, &SampleLine::is_numeric) > numeric_.size()) {
        first_data_ = &line;
        break;
      }
      if (names > most_names || (names == most_names && names > 0 && after_gap)) {
        std::tie(header_, most_names, after_gap) = std::tuple(&line, names, false);
      }
    }
    // Loggers put a row of units under the names. It holds no number, so nothing is lost with it.
    if (header_ != nullptr && first_data_ != nullptr && first_data_ - header_ == 2 && header_[1].is_row() &&
        header_[1].parsed.size() == width_ && count(header_[1], &SampleLine::is_numeric) == 0 &&
        count(header_[1], &SampleLine::is_bad_value) == 0) {
      units_ = header_ + 1;
    }
    // NumPy's savetxt writes the header as a comment.
    if (header_ == nullptr && first_data_ != nullptr && last_comment != nullptr &&
        last_comment->parsed.size() == width_ && count(*last_comment, &SampleLine::is_text) == numeric_.size()) {
      header_ = last_comment;
    }
  }

  /// The length of the vectors in this field of the rows, if nearly all that are there have one; otherwise 0.
  [[nodiscard]] std::size_t vector_length(std::size_t field, std::size_t body_line) const {
    std::map<std::size_t, std::size_t> rows_of_length;
    std::size_t rows = 0;
    for (const SampleLine& line : lines_) {
      if (!line.is_row() || line.end_line <= body_line || field >= line.parsed.size()) continue;
      if (line.parsed[field].kind == ParsedField::Kind::kMissing) continue;
      ++rows;
      if (const auto elements = vector_elements(line.record.fields[field])) ++rows_of_length[elements->size()];
    }
    const auto usual = std::ranges::find_if(rows_of_length, [&](const auto& entry) { return 2 * entry.second > rows; });
    return usual == rows_of_length.end() ? 0 : usual->first;
  }

  /// A field `obs` of vectors becomes the columns obs0, obs1, ..., unless the file has such a column already.
  void spread_vectors(CsvLayout& layout) const {
    const std::set<std::string> taken(layout.columns.begin(), layout.columns.end());
    std::vector<std::string> columns;
    std::vector<std::size_t> lengths;
    for (const std::string& name : layout.columns) {
      const std::size_t length = taken.contains(name + "0") ? 0 : vector_length(lengths.size(), layout.body_line);
      lengths.push_back(length);
      if (length == 0 || (length == 1 && is_scalar_column(name))) {
        columns.push_back(name);
      } else {
        for (std::size_t i = 0; i < length; ++i) columns.push_back(name + std::to_string(i));
      }
    }
    if (std::ranges::count(lengths, 0) == std::ssize(lengths)) return;
    layout.columns = std::move(columns);
    layout.vector_lengths = std::move(lengths);
  }

  [[nodiscard]] char evident_mark() const {
    std::map<char, bool> seen;
    for (const SampleLine& line : lines_) {
      if (!line.is_row() || line.end_line <= header_->end_line) continue;
      for (const std::size_t column : numeric_)
        seen[column < line.parsed.size() ? line.parsed[column].evident_mark : '\0'] = true;
    }
    return seen[','] && !seen['.'] ? ',' : '.';
  }

  char separator_;
  std::vector<SampleLine> lines_;
  std::size_t width_ = 0;
  std::vector<std::size_t> numeric_;
  const SampleLine* header_ = nullptr;
  const SampleLine* units_ = nullptr;
  const SampleLine* first_data_ = nullptr;
};

}  // namespace

CsvLayout detect_layout(std::string_view sample, const std::string& name, std::optional<char> decimal_mark) {
  auto best = std::make_unique<Reading>(sample, ',');
  for (const char separator : {'\t', ';', '|', ' '}) {
    if (sample.find(separator) == std::string_view::npos) continue;
    auto reading = std::make_unique<Reading>(sample, separator);
    if (reading->merit() > best->merit()) best = std::move(reading);
  }
  return best->layout(name, decimal_mark);
}

}  // namespace lpcheck
