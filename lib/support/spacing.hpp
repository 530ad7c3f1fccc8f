#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <utility>
#include <vector>

namespace lpcheck {

/// At most `most` positions below `count`, rising evenly from zero.
inline std::vector<std::size_t> evenly_spaced(std::size_t count, std::size_t most) {
  std::vector<std::size_t> positions(std::min(count, most));
  for (std::size_t i = 0; i < positions.size(); ++i) positions[i] = i * count / positions.size();
  return positions;
}

/// The rows at such positions.
inline std::vector<std::size_t> evenly_thinned(const std::vector<std::size_t>& rows, std::size_t most) {
  std::vector<std::size_t> kept = evenly_spaced(rows.size(), most);
  for (std::size_t& position : kept) position = rows[position];
  return kept;
}

/// A stream of any length as at most a fixed number of items, each of which stands for stride() successive ones. When
/// it is full, neighbours are joined and the stride doubles.
template <typename Item>
class ThinnedStream {
 public:
  /// `most` is even.
  explicit ThinnedStream(std::size_t most) : most_(most) {}

  /// `join(earlier, later)` makes the earlier item stand for both.
  template <typename Join>
  void add(Item item, const Join& join) {
    if (starts_item(join)) return items_.push_back(std::move(item));
    join(items_.back(), item);
  }
  /// Keeps evenly spaced items as they are. `make` is called only for one that is kept.
  template <typename Make>
  void sample(const Make& make) {
    if (starts_item([](const Item& /*earlier*/, const Item& /*later*/) {})) items_.push_back(make());
  }

  [[nodiscard]] const std::vector<Item>& items() const { return items_; }
  [[nodiscard]] std::uint64_t seen() const { return seen_; }
  /// The last item may stand for fewer.
  [[nodiscard]] std::uint64_t stride() const { return stride_; }

 private:
  template <typename Join>
  bool starts_item(const Join& join) {
    if (seen_ == stride_ * most_) {
      for (std::size_t i = 0; i < most_ / 2; ++i) {
        if (i > 0) items_[i] = std::move(items_[2 * i]);
        join(items_[i], items_[2 * i + 1]);
      }
      items_.resize(most_ / 2);
      stride_ *= 2;
    }
    return seen_++ % stride_ == 0;
  }

  std::size_t most_;
  std::vector<Item> items_;
  std::uint64_t stride_ = 1;
  std::uint64_t seen_ = 0;
};

}  // namespace lpcheck
