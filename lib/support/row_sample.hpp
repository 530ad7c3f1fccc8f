#pragma once

#include <cstdint>
#include <vector>

#include "lib/support/random.hpp"

namespace lpcheck {

/// At most a fixed number of rows, drawn evenly from all that were offered.
class RowSample {
 public:
  explicit RowSample(std::size_t most) : most_(most) {}

  /// An empty row to fill, or null if this one is passed over.
  std::vector<double>* offer() {
    const std::size_t slot = ++offered_ <= most_ ? rows_.size() : random_.below(offered_);
    if (slot >= most_) return nullptr;
    if (slot == rows_.size()) rows_.emplace_back();
    rows_[slot].clear();
    return &rows_[slot];
  }
  [[nodiscard]] std::uint64_t offered() const { return offered_; }
  [[nodiscard]] const std::vector<std::vector<double>>& rows() const { return rows_; }

 private:
  std::size_t most_;
  std::uint64_t offered_ = 0;
  Random random_{0};
  std::vector<std::vector<double>> rows_;
};

inline std::vector<double> column_of_rows(const std::vector<std::vector<double>>& rows, std::size_t column) {
  std::vector<double> values;
  values.reserve(rows.size());
  for (const std::vector<double>& row : rows) values.push_back(row[column]);
  return values;
}

}  // namespace lpcheck
