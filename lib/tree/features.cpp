#include "lib/tree/features.hpp"

#include <algorithm>

#include "lib/support/memory.hpp"
#include "lib/support/parallel.hpp"
#include "lib/tree/sorting.hpp"

namespace lpcheck {

Features::Features(std::vector<std::vector<float>> columns)
    : columns_(columns.size()), coarse_groups_((columns.size() + kGroupColumns - 1) / kGroupColumns) {
  constexpr std::size_t kMostBins = 1024;
  const std::size_t row_count = columns.front().size();
  // With a power of two of them, a shift gives the coarse bin.
  const std::size_t wanted = std::bit_floor(std::clamp<std::size_t>(row_count / 64, 1U << kCoarseBits, kMostBins));
  const int coarse_shift = std::countr_zero(wanted >> kCoarseBits);
  bin_width_ = (row_count + wanted - 1) / wanted;
  parallel_for(columns.size(), [&](std::size_t f) {
    Column& column = columns_[f];
    column.values = std::move(columns[f]);
    column.order = long_column<std::uint32_t>(row_count);
    std::ranges::transform(cart::sorted_by_value(column.values), column.order.begin(), &cart::Keyed::payload);
    column.bin = long_column<std::uint16_t>(row_count);
    for (std::size_t rank = 0, bin = 0; rank < row_count; ++bin) {
      for (const std::size_t end = std::min(rank + bin_width_, row_count); rank < end; ++rank)
        column.bin[column.order[rank]] = static_cast<std::uint16_t>(bin);
    }
  });
  parallel_for(coarse_groups_.size(), [&](std::size_t g) {
    std::vector<std::uint32_t>& group = coarse_groups_[g] = long_column<std::uint32_t>(row_count);
    for (std::size_t i = 0; i < kGroupColumns && g * kGroupColumns + i < columns_.size(); ++i) {
      const auto place = static_cast<unsigned>(i * kCoarseBits);
      std::ranges::transform(
          group, columns_[g * kGroupColumns + i].bin, group.begin(),
          [=](std::uint32_t bins, std::uint32_t bin) { return bins | bin >> coarse_shift << place; });
    }
  });
}

}  // namespace lpcheck
