#pragma once

#include <span>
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

  /// At least one column, all of the same length, with finite values.
  explicit Features(std::vector<std::vector<float>> columns);

  [[nodiscard]] const std::vector<Column>& columns() const { return columns_; }
  [[nodiscard]] std::size_t rows() const { return columns_.front().values.size(); }
  [[nodiscard]] std::size_t bin_width() const { return bin_width_; }
  [[nodiscard]] std::size_t bins() const { return (rows() + bin_width_ - 1) / bin_width_; }

  /// The number of each row's leaf, counted left to right.
  [[nodiscard]] std::vector<std::uint32_t> leaves(const Tree& tree) const;

 private:
  std::vector<Column> columns_;
  std::size_t bin_width_;
};

/// Exact CART with squared error, pruned.
Tree fit_regression(const Features& features, std::span<const double> responses, const TreeOptions& options);

}  // namespace lpcheck
