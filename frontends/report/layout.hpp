#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "lib/metrics/bootstrap.hpp"
#include "lib/support/figures.hpp"
#include "solver/programs/analysis.hpp"

namespace lpcheck {

/// Rows of cells, aligned for a terminal.
class TextTable {
 public:
  /// One letter for each column: `l` or `r`.
  explicit TextTable(std::string alignment) : alignment_(std::move(alignment)) {}

  /// A row may be shorter than the others.
  void add(std::vector<std::string> cells) { rows_.push_back(std::move(cells)); }
  /// Each line indented by two spaces.
  [[nodiscard]] std::string text() const;

 private:
  std::string alignment_;
  std::vector<std::vector<std::string>> rows_;
};

/// The decimal places for a return: more than usual for one as small as a share of a road.
int return_places(std::optional<double> mean_return, int usual);
/// As "0.1012 to 0.1644", or "".
std::string interval_text(const Estimate& estimate, int places = 4);

/// "pass", "fail" or "undecided".
std::string_view status_name(Status status);
/// In capitals, and coloured on request.
std::string status_badge(Status status, bool colour);
/// A paragraph for each note, or "".
std::string notes_text(const std::vector<std::string>& notes);

}  // namespace lpcheck
