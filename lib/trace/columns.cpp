// How names given by programs and users find a trace's columns.
#include <fnmatch.h>

#include <algorithm>
#include <unordered_set>
#include <utility>

#include "lib/support/error.hpp"
#include "lib/support/text.hpp"
#include "lib/trace/trace.hpp"

namespace lpcheck {
namespace {

std::vector<std::string> split_patterns(const std::string& list) {
  std::vector<std::string> patterns = split_list(list);
  std::erase(patterns, "");
  return patterns;
}

std::vector<std::string> columns_in_glob(const Table& table, const std::string& pattern) {
  // `s*` is meant for s0 and s1, not for the step number beside them.
  for (const bool bookkeeping : {false, true}) {
    for (const int flags : {0, FNM_CASEFOLD}) {
      std::vector<std::string> found;
      std::ranges::copy_if(table.columns(), std::back_inserter(found), [&](const std::string& column) {
        return !column.empty() && fnmatch(pattern.c_str(), column.c_str(), flags) == 0 &&
               is_bookkeeping_column(column) == bookkeeping;
      });
      if (!found.empty()) return found;
    }
  }
  return {};
}

std::vector<std::string> columns_matching(const Table& table, const std::string& pattern) {
  if (!table.positions_of(pattern).empty()) return {pattern};
  std::vector<std::string> found = columns_in_glob(table, pattern);
  if (!found.empty()) return found;
  // `q[*]` is meant for q[0] and q[1]. Brackets within those are a set again, as in `q[[0-2]]`.
  std::string literal;
  int depth = 0;
  for (const char c : pattern) {
    if ((c == '[' && depth++ == 0) || (c == ']' && --depth == 0)) literal += '\\';
    literal += c;
  }
  return columns_in_glob(table, literal);
}

/// The columns that there are, and why one that the user expects may not be among them.
std::string columns_on_offer(const Table& table) {
  constexpr std::size_t kMostLeftOut = 4;
  std::string text = fmt::format("(the columns are {})", abridge(table.columns()));
  if (const auto odd = std::ranges::find_if_not(table.columns(), is_utf8); odd != table.columns().end())
    text += fmt::format("; the name {} is not UTF-8, so save the file as UTF-8", quote(*odd));
  if (const std::vector<std::string> left_out = table.left_out(); !left_out.empty())
    text += "; left out: " + abridge(left_out, kMostLeftOut);
  for (const Assumption& assumption : open_among(table.assumptions())) {
    if (assumption.kind == Assumption::Kind::kTimeAxis) text += ". " + assumption.message;
  }
  return text;
}

}  // namespace

bool is_bookkeeping_column(const std::string& column) {
  const std::string lower = lower_case(column);
  return lower == kEpisodeColumn || lower == kStepColumn || lower == kRewardColumn;
}

std::vector<std::size_t> locate_columns(const Table& table, std::span<const std::string> names) {
  std::vector<std::size_t> positions;
  std::vector<const std::string*> owners(table.columns().size());
  for (const std::string& name : names) {
    const std::vector<std::size_t> found = table.positions_of(name);
    if (found.empty()) {
      refuse("{}: no column {}{} {}", table.name(), quote(name), suggestion(name, table.columns()),
             columns_on_offer(table));
    }
    if (found.size() > 1) {
      refuse("{}: columns {} and {} are both named {}; rename one", table.name(), found[0] + 1, found[1] + 1,
             quote(name));
    }
    if (const std::string* owner = std::exchange(owners[found[0]], &name); owner != nullptr && *owner != name) {
      refuse("{}: {} and {} would both read column {}", table.name(), quote(*owner), quote(name), found[0] + 1);
    }
    positions.push_back(found[0]);
  }
  return positions;
}

bool Trace::has(const std::string& column) const {
  return std::ranges::all_of(tables_, [&](const auto& table) {
    const std::vector<std::size_t> positions = table->positions_of(column);
    return !positions.empty() && !table->repeats_last_step(positions.front());
  });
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
  std::unordered_set<std::string> taken;
  for (const std::string& pattern : names_one_column ? std::vector{patterns} : split_patterns(patterns)) {
    const std::vector<std::string> found = columns_matching(table, pattern);
    if (found.empty()) {
      refuse("{}: no column matches {} of {}{} {}", table.name(), quote(pattern), option,
             suggestion(pattern, table.columns()), columns_on_offer(table));
    }
    std::ranges::copy_if(found, std::back_inserter(names),
                         [&](const std::string& name) { return taken.insert(name).second; });
  }
  if (names.empty()) refuse("{} names no column", option);
  return names;
}

}  // namespace lpcheck
