#include "frontends/formats/traces/csv_chunk.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <ranges>

#include "frontends/formats/traces/csv_scan.hpp"
#include "frontends/formats/traces/vector_fields.hpp"
#include "lib/support/text.hpp"

namespace lpcheck {
namespace {

/// Any record can be added the general way. Runs of ordinary lines go column by column, many times faster.
class CsvChunkParser {
 public:
  CsvChunkParser(const TextBlock& block, const CsvLayout& layout, const Selection& selection)
      : block_(block), layout_(layout), selection_(selection), width_(layout.fields()) {
    chunk_.columns.resize(selection.numbers.size());
    for (const std::size_t column : selection.numbers) used_columns_ = std::max(used_columns_, column + 1);
    if (selection.episode) used_columns_ = std::max(used_columns_, *selection.episode + 1);
  }

  Chunk parse() && {
    const auto holds = [&](char c) { return block_.text.find(c) != std::string_view::npos; };
    if (layout_.separator == ' ' || selection_.texts.size() >= width_ || !layout_.vector_lengths.empty() ||
        (block_.may_hold_quotes && holds('"')) || holds('\0')) {
      for (std::size_t at = 0; at < block_.text.size() && !chunk_.fault;) at += add_record(block_.text.substr(at));
    } else {
      add_lines();
    }
    return std::move(chunk_);
  }

 private:
  void fail(std::string cause) { chunk_.fault = {chunk_.span, std::move(cause)}; }

  void leave_out(std::string cause) { chunk_.damaged_rows.push_back({chunk_.span, std::move(cause)}); }

  /// Returns the record's length in bytes. `text` runs to the end of the block.
  std::size_t add_record(std::string_view text) {
    const std::string_view line = text.substr(0, text.find('\n') + 1);
    const bool is_unfinished = block_.ends_unfinished && line.size() == text.size();
    const bool holds_nul = line.find('\0') != std::string_view::npos;
    Record record = holds_nul ? Record() : read_record(text, layout_.separator);
    if (holds_nul || (is_unfinished && !record.complete)) {
      leave_out(std::string(holds_nul ? kNulComplaint : "the last line is cut short inside a quote"));
      ++chunk_.span;
      return line.size();
    }
    const bool fits = record.fields.size() >= width_ && record.width() <= width_;
    const std::size_t written = record.fields.size();
    if (!layout_.vector_lengths.empty()) record.fields = spread(record.fields);
    if (!record.complete) {
      fail("a quote on this line is never closed");
    } else if (record.stray_quote) {
      fail("text follows a closing quote; inside a quoted field, write a quote as \"\"");
    } else if (record.is_comment) {
      if (is_row_behind_hash(record, fits))
        leave_out("this line starts with # but has the fields of a row; remove the line, or quote its first field");
    } else if (record.is_blank()) {
      // A blank line is layout. Empty fields are how pandas writes a row of NaNs.
      if (written > 1 || text.starts_with('"')) chunk_.empty_rows.push_back(static_cast<std::uint32_t>(chunk_.span));
    } else if (is_unfinished && written <= width_ && is_cut(record.fields, written)) {
      leave_out(fmt::format("the last line is cut short, in field {} of {}", written, width_));
    } else if (fits) {
      add_row(record.fields);
    } else if (written > width_) {
      fail(fmt::format("{}, expected {}", counted(written, "field"), width_));
    } else if (record.fields.size() < used_columns_ || layout_.separator == ' ') {
      // Between spaces, an empty field anywhere would look the same.
      leave_out(fmt::format("{}, expected {}", counted(written, "field"), width_));
    } else {
      record.fields.resize(layout_.columns.size());
      add_row(record.fields);
    }
    chunk_.span += record.lines;
    return record.bytes;
  }

  /// Whether a line that starts with # is a row all the same, as one is whose first cell is a spreadsheet's `#DIV/0!`.
  [[nodiscard]] bool is_row_behind_hash(const Record& record, bool fits) const {
    const std::string& first = record.fields.front();
    const bool is_error =
        first == "N/A" || (first.size() > 1 && (first.ends_with('!') || first.ends_with('?')) &&
                           first.find_first_not_of("ABCDEFGHIJKLMNOPQRSTUVWXYZ/0") == first.size() - 1);
    if (!fits || is_error) return fits;
    const auto could_be_used = [&](std::size_t column) {
      return read_field(record.fields[column], layout_.decimal).kind != ParsedField::Kind::kText;
    };
    const auto is_first_or_usable = [&](std::size_t column) { return column == 0 || could_be_used(column); };
    if (width_ == 1 || !std::ranges::all_of(selection_.numbers, is_first_or_usable)) return false;
    return std::ranges::any_of(std::views::iota(std::size_t{0}, layout_.columns.size()), could_be_used);
  }

  /// For a line without a line break: whether it lacks fields, or ends in what is only the start of a number. A line
  /// that is cut among the digits of its very last field cannot be told from a whole one.
  [[nodiscard]] bool is_cut(const std::vector<std::string>& fields, std::size_t written) const {
    if (written < width_) return used_columns_ >= fields.size();
    const std::string& last = fields.back();
    return used_columns_ == fields.size() && !last.empty() &&
           last.find_first_not_of("0123456789.eE+-") == std::string::npos &&
           read_field(last, layout_.decimal).kind == ParsedField::Kind::kText;
  }

  /// One field for each column. A field that is no vector of the usual length stands in all of its columns.
  [[nodiscard]] std::vector<std::string> spread(const std::vector<std::string>& fields) const {
    // Enough of it for a message.
    constexpr std::size_t kMostKept = 64;
    std::vector<std::string> columns;
    for (std::size_t f = 0; f < std::min(fields.size(), width_); ++f) {
      const std::size_t length = layout_.vector_lengths[f];
      auto elements = length > 0 ? vector_elements(fields[f]) : std::nullopt;
      if (elements && elements->size() == length) {
        std::ranges::move(*elements, std::back_inserter(columns));
      } else if (length <= 1) {
        columns.push_back(fields[f]);
      } else {
        const bool is_number = read_field(fields[f], layout_.decimal).kind == ParsedField::Kind::kNumber;
        columns.insert(columns.end(), length, is_number ? '[' + fields[f] + ']' : fields[f].substr(0, kMostKept));
      }
    }
    return columns;
  }

  void add_row(const std::vector<std::string>& fields) {
    for (std::size_t c = 0; c < selection_.numbers.size(); ++c) {
      const std::size_t column = selection_.numbers[c];
      ParsedField parsed = read_field(fields[column], layout_.decimal);
      if (parsed.kind != ParsedField::Kind::kNumber && parsed.kind != ParsedField::Kind::kMissing) {
        std::string complaint = field_complaint(parsed, layout_.columns[column], fields[column]);
        if (!selection_.tolerates_text) {
          for (std::vector<double>& values : chunk_.columns) values.resize(chunk_.places.size());
          return fail(std::move(complaint));
        }
        if (!chunk_.tolerated_text) chunk_.tolerated_text = {chunk_.span, std::move(complaint)};
        parsed = {ParsedField::Kind::kMissing, kInfiniteValue};
      }
      chunk_.has_missing = chunk_.has_missing || parsed.kind == ParsedField::Kind::kMissing;
      chunk_.columns[c].push_back(parsed.value);
    }
    finish_row([&](std::size_t column) -> std::string_view { return fields[column]; });
  }

  /// Adds all of a row but its numbers.
  template <typename Field>
  void finish_row(const Field& field_at) {
    if (!selection_.texts.empty()) {
      std::vector<std::string>& texts = chunk_.texts.emplace_back();
      for (const std::size_t column : selection_.texts) {
        // A decimal comma becomes a point, since these rows may be exported to a comma-separated file.
        const std::string_view field = trim(field_at(column));
        const ParsedField parsed =
            field.find(',') != std::string_view::npos ? read_field(field, layout_.decimal) : ParsedField{};
        texts.push_back(parsed.kind == ParsedField::Kind::kNumber ? fmt::format("{}", parsed.value)
                                                                  : std::string(field));
      }
    }
    if (selection_.episode) note_episode(field_at(*selection_.episode));
    chunk_.places.push_back(static_cast<std::uint32_t>(chunk_.span));
  }

  void note_episode(std::string_view label) {
    if (!chunk_.episodes.empty() && chunk_.episodes.back().label == label) return;
    chunk_.episodes.push_back({chunk_.places.size(), std::string(trim(label))});
  }

  void add_lines() {
    const csv_scan::FieldIndex index = csv_scan::index_fields(block_, layout_.separator);
    const std::size_t lines = index.lines.size() - 1;
    for (std::vector<double>& values : chunk_.columns) values.reserve(lines);
    chunk_.places.reserve(lines);
    const auto is_ordinary = [&](std::size_t line) {
      const std::uint32_t first = index.lines[line];
      return index.lines[line + 1] - first == width_ && !trim_start(index.starts[first]).starts_with('#');
    };
    // A run that is cut short has cost room for all its lines, so the next one is tried at about the length that it
    // had.
    for (std::size_t line = 0, longest = lines; line < lines && !chunk_.fault;) {
      std::size_t run = 0;
      while (run < longest && line + run < lines && is_ordinary(line + run)) ++run;
      const std::size_t added = selection_.numbers.empty() ? 0 : add_run(&index.starts[index.lines[line]], run);
      line += added;
      longest = 2 * added + 1;
      if (added == run && run > 0) continue;
      add_record(block_.text.substr(index.starts[index.lines[line++]]));
    }
  }

  [[nodiscard]] std::string_view trim_start(std::size_t at) const {
    while (block_.text[at] == ' ' || block_.text[at] == '\t' || block_.text[at] == '\r') ++at;
    return block_.text.substr(at);
  }

  /// Adds lines up to the first with a field that is not a plain number, and counts them.
  std::size_t add_run(const std::uint32_t* starts, std::size_t count) {
    const csv_scan::Lines lines{block_.text.data(), starts, count, width_, layout_.separator, layout_.decimal.mark};
    const std::size_t before = chunk_.places.size();
    std::vector<csv_scan::WantedColumn> wanted;
    for (std::size_t c = 0; c < selection_.numbers.size(); ++c) {
      chunk_.columns[c].resize(before + count);
      wanted.push_back({selection_.numbers[c], chunk_.columns[c].data() + before});
    }
    const std::size_t added = csv_scan::read_numbers(lines, wanted);
    for (std::vector<double>& values : chunk_.columns) values.resize(before + added);
    for (std::size_t line = 0; line < added; ++line, ++chunk_.span)
      finish_row([&](std::size_t column) { return lines.field(line, column); });
    return added;
  }

  const TextBlock& block_;
  const CsvLayout& layout_;
  const Selection& selection_;
  /// The fields of a row.
  std::size_t width_;
  /// The columns up to the last that is used.
  std::size_t used_columns_ = 0;
  Chunk chunk_;
};

}  // namespace

Chunk parse_csv_block(const TextBlock& block, const CsvLayout& layout, const Selection& selection) {
  return CsvChunkParser(block, layout, selection).parse();
}

}  // namespace lpcheck
