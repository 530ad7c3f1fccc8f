#include "frontends/report/layout.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "lib/support/text.hpp"

namespace lpcheck {

std::string TextTable::text() const {
  std::vector<std::size_t> widths(alignment_.size());
  for (const auto& row : rows_) {
    for (std::size_t c = 0; c < row.size(); ++c) {
      // A long last cell runs on without widening its column.
      if (c + 1 < row.size() || alignment_.at(c) == 'r') widths.at(c) = std::max(widths.at(c), display_width(row[c]));
    }
  }
  std::string text;
  for (const auto& row : rows_) {
    std::string line;
    for (std::size_t c = 0; c < row.size(); ++c) {
      const std::string padding(widths[c] - std::min(widths[c], display_width(row[c])), ' ');
      line += "  " + (alignment_[c] == 'r' ? padding + row[c] : row[c] + padding);
    }
    text += line.erase(line.find_last_not_of(' ') + 1) + '\n';
  }
  return text;
}

int return_places(std::optional<double> mean_return, int usual) {
  return std::abs(mean_return.value_or(0)) < 2 ? 3 : usual;
}

std::string interval_text(const Estimate& estimate, int places) {
  return estimate.interval
             ? decimals(estimate.interval->low, places) + " to " + decimals(estimate.interval->high, places)
             : "";
}

std::string_view status_name(Status status) {
  return status == Status::kPass ? "pass" : status == Status::kFail ? "fail" : "undecided";
}

std::string status_badge(Status status, bool colour) {
  const char* word = status == Status::kPass ? "PASS" : status == Status::kFail ? "FAIL" : "UNDECIDED";
  const int shade = status == Status::kPass ? 32 : status == Status::kFail ? 31 : 33;
  return colour ? fmt::format("\033[1;{}m{}\033[0m", shade, word) : word;
}

std::string notes_text(const std::vector<std::string>& notes) {
  std::string text;
  for (const std::string& note : notes) text += "Note: " + note + '\n';
  return text.empty() ? text : '\n' + text;
}

}  // namespace lpcheck
