#pragma once

#include <cstdint>
#include <vector>

#include "lib/tree/tree.hpp"

namespace lpcheck {

/// State columns, sorted and binned once for all the neurons that are fitted on them.
class Features {
 public:
  struct Column {
    std::vector<float> values;
    std::vector<std::uint32_t> order;  ///< rows by ascending value
    std::vector<std::uint16_t> bin;    ///< for each row, its position in `order` divided by the bin width
  };

  /// Neighbouring bins are also joined into coarse ones, whose numbers have this many bits.
  static constexpr unsigned kCoarseBits = 5;
  static constexpr std::size_t kGroupColumns = 4;

  /// At least one column, all of the same length, with finite values.
  explicit Features(std::vector<std::vector<float>> columns);

  [[nodiscard]] const std::vector<Column>& columns() const { return columns_; }
  [[nodiscard]] std::size_t rows() const { return columns_.front().values.size(); }
  [[nodiscard]] std::size_t bin_width() const { return bin_width_; }
  [[nodiscard]] std::size_t bins() const { return (rows() + bin_width_ - 1) / bin_width_; }
  /// For each group of columns and each row, their coarse bins in one number, the first column's in the lowest bits.
  [[nodiscard]] const std::vector<std::vector<std::uint32_t>>& coarse_groups() const { return coarse_groups_; }

 private:
  std::vector<Column> columns_;
  std::size_t bin_width_;
  std::vector<std::vector<std::uint32_t>> coarse_groups_;
};

}  // namespace lpcheck
