#pragma once

#include <span>
#include <string>
#include <vector>

#include "lib/interpret/state_statistics.hpp"
#include "lib/logic/rounding.hpp"

/// Ways to keep the text of a wide layer within a screen.
namespace lpcheck {

/// Formulas for reading, not for parsing. Short ones only have their thresholds rounded.
class BriefFormulas {
 public:
  static constexpr std::size_t kLineWidth = 88;

  explicit BriefFormulas(const Program& program);

  /// A long sum keeps its weightiest terms, as `-1.2 <= 0.31*vx - 2.4*gz ... (46 more) <= 0.8`. Conjuncts beyond
  /// `width` characters are only counted.
  [[nodiscard]] std::string operator()(const Formula& formula, std::size_t width = kLineWidth) const;
  [[nodiscard]] const ReadableThresholds& readable() const { return readable_; }

 private:
  [[nodiscard]] std::string sum_text(const Linear& sum) const;

  ReadableThresholds readable_;
  /// A term's weight is its coefficient times its state's spread, if the program stores that.
  StateStatistics statistics_;
};

/// The positions of at most `count` values, by falling magnitude.
std::vector<std::size_t> greatest_first(std::span<const double> values, std::size_t count);

/// A line to follow a table from which rows were left out; nothing if none were.
std::string more_line(std::size_t left_out);

}  // namespace lpcheck
