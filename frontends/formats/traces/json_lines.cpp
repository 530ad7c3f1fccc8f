#include "frontends/formats/traces/json_lines.hpp"

#include <algorithm>
#include <cmath>
#include <map>
#include <nlohmann/json.hpp>
#include <set>

#include "frontends/formats/traces/episode_flags.hpp"
#include "frontends/formats/traces/fields.hpp"
#include "lib/support/error.hpp"
#include "lib/support/limits.hpp"
#include "lib/support/text.hpp"

namespace lpcheck::json_lines {
namespace {

using Json = nlohmann::json;

/// Of one chunk. Enough to list, and a bound for a file whose every line has new keys.
constexpr std::size_t kMostLateColumns = 256;

struct Field {
  std::string column;
  std::string text;
};

/// Collects an object's scalars as text, so that a number is read as it would be from CSV.
class Flattener : public nlohmann::json_sax<Json> {
 public:
  std::vector<Field> fields;
  std::string problem;

  bool null() override { return add(""); }
  bool boolean(bool value) override { return add(value ? "true" : "false"); }
  bool number_integer(number_integer_t value) override { return add(std::to_string(value)); }
  bool number_unsigned(number_unsigned_t value) override { return add(std::to_string(value)); }
  bool number_float(number_float_t /*value*/, const string_t& text) override { return add(text); }
  bool string(string_t& text) override { return add(std::string(trim(text))); }
  bool binary(binary_t& /*value*/) override { return false; }
  bool start_object(std::size_t /*size*/) override { return open(false); }
  bool start_array(std::size_t /*size*/) override { return !levels_.empty() && open(true); }
  bool end_object() override { return close(); }
  bool end_array() override { return close(); }
  bool key(string_t& name) override {
    levels_.back().key = name;
    return true;
  }
  bool parse_error(std::size_t position, const std::string& /*token*/, const Json::exception& /*error*/) override {
    problem = fmt::format("not valid JSON near byte {}; is the line cut short?", position);
    return false;
  }

 private:
  struct Level {
    std::string prefix;
    bool is_array;
    std::size_t next_index = 0;
    std::string key;
  };

  std::string next_name() {
    Level& level = levels_.back();
    return level.prefix + (level.is_array ? std::to_string(level.next_index++) : level.key);
  }

  bool add(std::string text) {
    if (levels_.empty()) return false;
    fields.push_back({next_name(), std::move(text)});
    if (fields.size() > limits::kColumns) problem = fmt::format("more than {} columns", limits::kColumns);
    return problem.empty();
  }

  bool open(bool is_array) {
    constexpr std::size_t kLongestName = 1024;
    const std::string joint = levels_.empty() ? "" : !is_array ? "." : levels_.back().is_array ? "_" : "";
    levels_.push_back({levels_.empty() ? "" : next_name() + joint, is_array});
    if (levels_.back().prefix.size() > kLongestName) problem = "nested too deep";
    return problem.empty();
  }

  bool close() {
    // A vector environment of one logs its reward as [0.5].
    const Level& level = levels_.back();
    if (level.next_index == 1 && is_scalar_column(level.prefix) && !fields.empty() &&
        fields.back().column == level.prefix + '0')
      fields.back().column = level.prefix;
    levels_.pop_back();
    return true;
  }

  std::vector<Level> levels_;
};

/// Python writes NaN and Infinity bare, which JSON does not allow.
std::string without_bare_words(std::string_view line) {
  std::string text;
  for (bool in_string = false; !line.empty();) {
    std::size_t length = in_string && line.front() == '\\' ? 2 : 1;
    bool is_missing = false;
    for (const std::string_view word : {"NaN", "Infinity", "-Infinity"}) {
      if (!in_string && line.starts_with(word)) std::tie(is_missing, length) = std::pair(true, word.size());
    }
    in_string = in_string != (line.front() == '"');
    text += !is_missing ? line.substr(0, length) : line.starts_with("NaN") ? "null" : "\"inf\"";
    line.remove_prefix(std::min(length, line.size()));
  }
  return text;
}

Flattener flatten_line(std::string_view line) {
  Flattener flattener;
  if (Json::sax_parse(line, &flattener)) return flattener;
  flattener = {};
  if (!Json::sax_parse(without_bare_words(line), &flattener) && flattener.problem.empty())
    flattener.problem = "expected a JSON object";
  return flattener;
}

/// Visits the whole lines that are neither blank nor comments, while `visit` says to go on, and counts all lines.
template <typename Visit>
std::uint32_t for_each_line(std::string_view text, const Visit& visit) {
  std::uint32_t number = 0;
  for (std::size_t end = text.find('\n'); end != std::string_view::npos; end = text.find('\n'), ++number) {
    const std::string_view line = trim(text.substr(0, end));
    text.remove_prefix(end + 1);
    if (!line.empty() && !line.starts_with('#') && !line.starts_with("//") && !visit(line, number)) break;
  }
  return number;
}

/// Gives the complaint, or "" once the row is added.
std::string add_row(std::string_view line, std::uint32_t place, const std::set<std::string_view>& known,
                    const std::vector<std::string>& columns, const Selection& selection, Chunk& chunk) {
  const Flattener object = flatten_line(line);
  if (!object.problem.empty()) return object.problem;
  std::multimap<std::string_view, std::string_view> by_column;
  for (const Field& field : object.fields) by_column.emplace(field.column, field.text);
  if (!std::ranges::equal(object.fields, columns, {}, &Field::column)) {
    for (const Field& field : object.fields) {
      if (!known.contains(field.column) && chunk.late_columns.size() < kMostLateColumns)
        chunk.late_columns.insert(field.column);
    }
  }
  std::string complaint;
  const auto text_of = [&](std::size_t column) {
    if (by_column.count(columns[column]) > 1) complaint = fmt::format("key {} appears twice", quote(columns[column]));
    const auto found = by_column.find(columns[column]);
    return found == by_column.end() ? std::string_view() : found->second;
  };
  std::vector<double> values;
  for (const std::size_t column : selection.numbers) {
    const ParsedField parsed = read_field(text_of(column), {});
    const bool is_readable = parsed.kind == ParsedField::Kind::kNumber || parsed.kind == ParsedField::Kind::kMissing;
    if (!is_readable && !selection.tolerates_text) return field_complaint(parsed, columns[column], text_of(column));
    if (!is_readable && !chunk.tolerated_text)
      chunk.tolerated_text = {place, field_complaint(parsed, columns[column], text_of(column))};
    values.push_back(is_readable ? parsed.value : kInfiniteValue);
  }
  const std::string_view label = selection.episode ? text_of(*selection.episode) : "";
  if (!complaint.empty()) return complaint;
  if (!selection.texts.empty()) chunk.texts.emplace_back();
  for (const std::size_t column : selection.texts) chunk.texts.back().emplace_back(text_of(column));
  for (std::size_t c = 0; c < values.size(); ++c) {
    chunk.columns[c].push_back(values[c]);
    chunk.has_missing = chunk.has_missing || std::isnan(values[c]);
  }
  if (selection.episode && (chunk.episodes.empty() || chunk.episodes.back().label != label)) {
    chunk.episodes.push_back({chunk.places.size(), std::string(label)});
  }
  return "";
}

}  // namespace

bool recognises(std::string_view sample) {
  int objects = 0;
  for_each_line(sample, [&](std::string_view line, std::uint32_t /*number*/) {
    objects = line.starts_with('{') ? objects + 1 : 0;
    return objects == 1;
  });
  return objects > 0;
}

std::vector<std::string> columns_of(std::string_view sample, const std::string& name) {
  std::vector<std::string> columns;
  std::set<std::string> seen;
  for_each_line(sample, [&](std::string_view line, std::uint32_t number) {
    const Flattener object = flatten_line(line);
    if (!object.problem.empty() && columns.empty()) refuse("{}:{}: {}", name, number + 1, object.problem);
    for (const Field& field : object.fields) {
      if (object.problem.empty() && seen.insert(field.column).second) columns.push_back(field.column);
    }
    if (columns.size() > limits::kColumns) refuse("{}:{}: more than {} columns", name, number + 1, limits::kColumns);
    return number < 100;
  });
  return columns;
}

Chunk parse_block(const TextBlock& block, const std::vector<std::string>& columns, const Selection& selection) {
  Chunk chunk;
  chunk.columns.resize(selection.numbers.size());
  const std::set<std::string_view> known(columns.begin(), columns.end());
  const auto unfinished_line = block.ends_unfinished ? std::ranges::count(block.text, '\n') - 1 : -1;
  chunk.span = for_each_line(block.text, [&](std::string_view line, std::uint32_t number) {
    if (line.find('\0') != std::string_view::npos) {
      chunk.damaged_rows.push_back({number, std::string(kNulComplaint)});
      return true;
    }
    if (number == unfinished_line && !flatten_line(line).problem.empty()) {
      chunk.damaged_rows.push_back({number, "not valid JSON: the last line is cut short"});
      return true;
    }
    if (const std::string complaint = add_row(line, number, known, columns, selection, chunk); !complaint.empty()) {
      chunk.fault = {number, complaint};
      return false;
    }
    chunk.places.push_back(number);
    return true;
  });
  return chunk;
}

}  // namespace lpcheck::json_lines
