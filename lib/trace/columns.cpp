// How names given by programs and users find a trace's columns.
#include <fnmatch.h>

#include <algorithm>
#include <map>

#include "lib/support/error.hpp"
#include "lib/support/text.hpp"
#include "lib/trace/trace.hpp"

namespace lpcheck {
namespace {

std::vector<std::size_t> positions_named(const Table& table, const std::string& name) {
  std::vector<std::size_t> exact;
  std::vector<std::size_t> loose;
  const std::string lower = lower_case(name);
  for (std::size_t i = 0; i < table.columns().size(); ++i) {
    const std::string& column = table.columns()[i];
    if (column == name) exact.push_back(i);
    if (column.size() == name.size() && lower_case(column) == lower) loose.push_back(i);
  }
  return exact.empty() ? loose : exact;
}

/// Splits at commas, except inside double quotes.
std::vector<std::string> split_patterns(const std::string& list) {
  std::vector<std::string> patterns(1);
  bool quoted = false;
  for (const char c : list) {
    if (c == '"') {
      quoted = !quoted;
    } else if (c == ',' && !quoted) {
      patterns.emplace_back();
    } else {
      patterns.back() += c;
    }
  }
  for (std::string& pattern : patterns) pattern = std::string(trim(pattern));
  std::erase(patterns, "");
  return patterns;
}

std::vector<std::string> columns_matching(const Table& table, const std::string& pattern) {
  if (!positions_named(table, pattern).empty()) return {pattern};
  std::vector<std::string> found;
  for (const int flags : {0, FNM_CASEFOLD}) {
    if (!found.empty()) break;
    std::ranges::copy_if(table.columns(), std::back_inserter(found), [&](const std::string& column) {
      return !column.empty() && fnmatch(pattern.c_str(), column.c_str(), flags) == 0;
    });
  }
  return found;
}

}  // namespace

std::vector<std::size_t> locate_columns(const Table& table, std::span<const std::string> names) {
  std::vector<std::size_t> positions;
  std::map<std::size_t, std::string> claimed;
  for (const std::string& name : names) {
    const std::vector<std::size_t> found = positions_named(table, name);
    if (found.empty()) {
      refuse("{}: no column {}{} (the columns are {})", table.name(), quote(name), suggestion(name, table.columns()),
             abridge(table.columns()));
    }
    if (found.size() > 1) {
      refuse("{}: columns {} and {} are both named {}; rename one", table.name(), found[0] + 1, found[1] + 1,
             quote(name));
    }
    if (const std::string& owner = claimed.emplace(found[0], name).first->second; owner != name) {
      refuse("{}: {} and {} would both read column {}", table.name(), quote(owner), quote(name), found[0] + 1);
    }
    positions.push_back(found[0]);
  }
  return positions;
}

bool Trace::has(const std::string& column) const {
  return std::ranges::none_of(tables_, [&](const auto& table) { return positions_named(*table, column).empty(); });
}

bool Trace::has_all(std::span<const std::string> columns) const {
  return std::ranges::all_of(columns, [&](const std::string& column) { return has(column); });
}

void Trace::require(std::span<const std::string> columns) const {
  for (const auto& table : tables_) locate_columns(*table, columns);
}

std::vector<std::string> Trace::match(const std::string& patterns, std::string_view option) const {
  const Table& table = *tables_.front();
  const bool names_one_column = std::ranges::count(table.columns(), patterns) > 0 && !patterns.empty();
  std::vector<std::string> names;
  for (const std::string& pattern : names_one_column ? std::vector{patterns} : split_patterns(patterns)) {
    const std::vector<std::string> found = columns_matching(table, pattern);
    if (found.empty()) {
      refuse("{}: no column matches {} of {}{} (the columns are {})", table.name(), quote(pattern), option,
             suggestion(pattern, table.columns()), abridge(table.columns()));
    }
    std::ranges::copy_if(found, std::back_inserter(names),
                         [&](const std::string& name) { return std::ranges::count(names, name) == 0; });
  }
  if (names.empty()) refuse("{} names no column", option);
  return names;
}

}  // namespace lpcheck
