// A radix sort. A long column is first dealt into buckets by the high bits of its keys, so that the other passes stay
// within the cache, and skip the bits that a bucket's keys share.
#include "lib/tree/sorting.hpp"

#include <algorithm>
#include <numeric>

#include "lib/support/memory.hpp"

namespace lpcheck::cart {
namespace {

/// No key is below `lowest` or above `highest`.
void sort_bucket(std::span<Keyed> items, std::uint32_t lowest, std::uint32_t highest, std::vector<Keyed>& spare) {
  constexpr unsigned kMostDigitBits = 11;
  const auto bits = static_cast<unsigned>(std::bit_width(highest - lowest));
  const unsigned passes = (bits + kMostDigitBits - 1) / kMostDigitBits;
  if (passes == 0) return;
  const unsigned digit_bits = (bits + passes - 1) / passes;
  std::vector<std::uint32_t> starts(std::size_t{1} << digit_bits);
  spare.resize(std::max(spare.size(), items.size()));
  std::span<Keyed> from = items;
  std::span<Keyed> to = std::span(spare).first(items.size());
  for (unsigned pass = 0; pass < passes; ++pass, std::swap(from, to)) {
    const auto digit = [=, mask = (1U << digit_bits) - 1](Keyed item) {
      return ((item.key - lowest) >> (pass * digit_bits)) & mask;
    };
    std::ranges::fill(starts, 0);
    for (const Keyed item : from) ++starts[digit(item)];
    std::exclusive_scan(starts.begin(), starts.end(), starts.begin(), 0U);
    for (const Keyed item : from) to[starts[digit(item)]++] = item;
  }
  if (passes % 2 == 1) std::ranges::copy(from, items.begin());
}

}  // namespace

std::vector<Keyed> sorted_by_value(std::span<const float> values, std::span<const std::uint32_t> payloads) {
  constexpr std::size_t kBucketRows = 4096;
  constexpr unsigned kLowBits = 18;
  const auto item_at = [&](std::uint32_t row) {
    return Keyed{Keyed::key_of(values[row]), payloads.empty() ? row : payloads[row]};
  };
  auto items = long_column<Keyed>(values.size());
  std::vector<Keyed> spare;
  if (values.size() <= 4 * kBucketRows) {
    for (std::uint32_t row = 0; row < values.size(); ++row) items[row] = item_at(row);
    sort_bucket(items, 0, UINT32_MAX, spare);
    return items;
  }

  // A bucket is a run of the keys' prefixes.
  std::vector<std::uint32_t> counts(std::size_t{1} << (32 - kLowBits));
  for (const float value : values) ++counts[Keyed::key_of(value) >> kLowBits];
  std::vector<std::uint16_t> bucket_of(counts.size());
  std::vector<std::uint32_t> ends;
  std::vector<std::pair<std::uint32_t, std::uint32_t>> key_ranges;
  for (std::uint32_t prefix = 0, rows = 0; prefix < counts.size(); rows += counts[prefix++]) {
    if (counts[prefix] == 0) continue;
    if (ends.empty() || rows + counts[prefix] > ends.back() + kBucketRows) {
      ends.push_back(rows);
      key_ranges.emplace_back(prefix << kLowBits, 0);
    }
    bucket_of[prefix] = static_cast<std::uint16_t>(ends.size() - 1);
    key_ranges.back().second = ((prefix + 1) << kLowBits) - 1;
  }
  for (std::uint32_t row = 0; row < values.size(); ++row) {
    const Keyed item = item_at(row);
    items[ends[bucket_of[item.key >> kLowBits]]++] = item;
  }
  for (std::size_t bucket = 0, begin = 0; bucket < ends.size(); begin = ends[bucket++]) {
    sort_bucket(std::span(items).subspan(begin, ends[bucket] - begin), key_ranges[bucket].first,
                key_ranges[bucket].second, spare);
  }
  return items;
}

}  // namespace lpcheck::cart
