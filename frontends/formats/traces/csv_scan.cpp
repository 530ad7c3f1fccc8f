#include "frontends/formats/traces/csv_scan.hpp"

#include <algorithm>
#include <array>
#include <bit>
#include <charconv>
#include <cmath>

#include "frontends/formats/traces/csv_scan_avx512.hpp"
#include "lib/support/simd.hpp"

#if LPCHECK_X86
#include <immintrin.h>
#endif

namespace lpcheck::csv_scan {
namespace {

bool read_plain_number(std::string_view field, char decimal_mark, double& value) {
  const char* first = field.data();
  const char* last = first + field.size();
  while (first < last && *first == ' ') ++first;
  while (first < last && (last[-1] == '\r' || last[-1] == ' ')) --last;
  std::array<char, 40> with_point{};
  if (decimal_mark != '.') {
    if (last - first > std::ssize(with_point) || std::find(first, last, '.') != last) return false;
    last = std::replace_copy(first, last, with_point.data(), decimal_mark, '.');
    first = with_point.data();
  }
  const auto [end, error] = std::from_chars(first, last, value);
  return error == std::errc() && end == last && std::isfinite(value);
}

#if LPCHECK_X86

LPCHECK_AVX2 inline std::uint64_t matches(__m256i low, __m256i high, char wanted) {
  const __m256i pattern = _mm256_set1_epi8(wanted);
  const auto first = static_cast<std::uint32_t>(_mm256_movemask_epi8(_mm256_cmpeq_epi8(low, pattern)));
  const auto second = static_cast<std::uint32_t>(_mm256_movemask_epi8(_mm256_cmpeq_epi8(high, pattern)));
  return first | (std::uint64_t{second} << 32U);
}

LPCHECK_AVX2 void index_avx2(std::string_view text, char separator, FieldIndex& index) {
  std::uint32_t* const starts = index.starts.get();
  std::size_t count = 1;
  for (std::size_t at = 0; at < text.size(); at += 64) {
    const __m256i low = _mm256_loadu_si256(reinterpret_cast<const __m256i*>(text.data() + at));
    const __m256i high = _mm256_loadu_si256(reinterpret_cast<const __m256i*>(text.data() + at + 32));
    std::uint64_t breaks = matches(low, high, '\n');
    std::uint64_t ends = breaks | matches(low, high, separator);
    for (; breaks != 0; breaks = _blsr_u64(breaks)) {
      index.lines.push_back(
          static_cast<std::uint32_t>(count + static_cast<std::size_t>(_mm_popcnt_u64(ends & _blsmsk_u64(breaks))) - 1));
    }
    // Eight entries are written whether or not there are so many, since a mispredicted loop would cost more.
    std::uint32_t* out = starts + count;
    count += static_cast<std::size_t>(_mm_popcnt_u64(ends));
    do {
#pragma GCC unroll 8
      for (int i = 0; i < 8; ++i) {
        *out++ = static_cast<std::uint32_t>(at + 1 + _tzcnt_u64(ends));
        ends = _blsr_u64(ends);
      }
    } while (ends != 0);
  }
}

/// Lookup tables for a number that ends a 16-byte window. A decimal mark at position 16 means that it has none.
struct MarkTables {
  /// By the mark's position: the shuffle that removes the mark by moving the digits before it up by one.
  alignas(16) std::array<std::array<char, 16>, 17> close_gap{};
  /// By the number's length: all ones over its bytes.
  alignas(16) std::array<std::array<char, 16>, 17> own_bytes{};
  /// By the mark's position, then by sign: the power of ten to divide by.
  std::array<std::array<double, 2>, 17> divisor{};
};

constexpr MarkTables kMarkTables = [] {
  MarkTables tables;
  for (std::size_t n = 0; n <= 16; ++n) {
    double power = 1;
    for (std::size_t i = 0; i < 16; ++i) {
      tables.close_gap[n][i] = static_cast<char>(n < 16 && i <= n ? i - 1 : i);
      tables.own_bytes[n][i] = static_cast<char>(i + n >= 16 ? -1 : 0);
      if (i > n) power *= 10;
    }
    tables.divisor[n] = {power, -power};
  }
  return tables;
}();

LPCHECK_AVX2 inline __m128i load(const char* bytes) { return _mm_loadu_si128(reinterpret_cast<const __m128i*>(bytes)); }

/// Up to 16 digits and marks, without a branch that depends on the digits. With a mark there are at most 15 digits,
/// so they and the power of ten are exact doubles, and one division rounds correctly.
LPCHECK_AVX2 inline bool read_short_number(std::string_view field, __m128i mark, double& value) {
  const char* first = field.data();
  const char* last = first + field.size();
  const std::size_t negative = *first == '-' ? 1 : 0;
  const std::size_t length = static_cast<std::size_t>(last - first) - negative;
  if (length - 1 >= 16) return false;
  const __m128i digits_and_mark =
      _mm_and_si128(_mm_sub_epi8(load(last - 16), _mm_set1_epi8('0')), load(kMarkTables.own_bytes[length].data()));
  const auto position =
      _tzcnt_u32(static_cast<unsigned>(_mm_movemask_epi8(_mm_cmpeq_epi8(digits_and_mark, mark))) | 0x10000U);
  const __m128i digits = _mm_shuffle_epi8(digits_and_mark, load(kMarkTables.close_gap[position].data()));
  const bool lone_mark = length * 16 + position == 31;
  if (_mm_movemask_epi8(_mm_adds_epu8(digits, _mm_set1_epi8(0x76))) != 0 || lone_mark) return false;
  const __m128i pairs = _mm_maddubs_epi16(digits, _mm_set1_epi16(0x010A));
  const __m128i fours = _mm_madd_epi16(pairs, _mm_set1_epi32(0x00010064));
  const __m128i eights = _mm_madd_epi16(_mm_packus_epi32(fours, fours), _mm_set1_epi32(0x00012710));
  const auto halves = static_cast<std::uint64_t>(_mm_cvtsi128_si64(eights));
  const auto whole = static_cast<std::int64_t>((halves & 0xFFFFFFFFU) * 100000000 + (halves >> 32U));
  value = static_cast<double>(whole) / kMarkTables.divisor[position][negative];
  return true;
}

LPCHECK_AVX2 std::size_t read_column_avx2(const Lines lines, WantedColumn column, std::size_t begin, std::size_t end) {
  const __m128i mark = _mm_set1_epi8(static_cast<char>(lines.decimal_mark - '0'));
  for (std::size_t line = begin; line < end; ++line) {
    const std::string_view field = lines.field(line, column.field);
    if (read_short_number(field, mark, column.values[line])) [[likely]] {
      continue;
    }
    if (!read_plain_number(field, lines.decimal_mark, column.values[line])) return line;
  }
  return end;
}

/// Whole groups of lines, up to one that has a field that is not plain. Gives the first line that it has not read.
std::size_t read_groups_avx512(const Lines& lines, std::span<const WantedColumn> wanted) {
  std::vector<std::uint8_t> left_out(wanted.size());
  std::size_t first = 0;
  for (; first + avx512::kLinesAtOnce <= lines.count; first += avx512::kLinesAtOnce) {
    if (!avx512::read_short_numbers(lines, first, wanted, left_out)) continue;
    for (std::size_t c = 0; c < wanted.size(); ++c) {
      for (unsigned bits = left_out[c]; bits != 0; bits &= bits - 1) {
        const std::size_t line = first + static_cast<std::size_t>(std::countr_zero(bits));
        if (read_column_avx2(lines, wanted[c], line, line + 1) == line) return first;
      }
    }
  }
  return first;
}

#endif

/// Gives the first line that it cannot read, or `end`.
std::size_t read_column(const Lines& lines, WantedColumn column, std::size_t begin, std::size_t end) {
#if LPCHECK_X86
  if (has_avx2()) return read_column_avx2(lines, column, begin, end);
#endif
  for (std::size_t line = begin; line < end; ++line) {
    if (!read_plain_number(lines.field(line, column.field), lines.decimal_mark, column.values[line])) return line;
  }
  return end;
}

}  // namespace

FieldIndex index_fields(const TextBlock& block, char separator) {
  FieldIndex index{decltype(FieldIndex::starts)(new std::uint32_t[block.text.size() + TextBlock::kPadding]), {0}};
  index.starts[0] = 0;
#if LPCHECK_X86
  if (has_avx2()) {
    (has_avx512() ? avx512::index_fields : index_avx2)(block.text, separator, index);
    return index;
  }
#endif
  std::uint32_t count = 0;
  for (std::uint32_t at = 0; at < block.text.size(); ++at) {
    if (block.text[at] == separator || block.text[at] == '\n') index.starts[++count] = at + 1;
    if (block.text[at] == '\n') index.lines.push_back(count);
  }
  return index;
}

std::size_t read_numbers(const Lines& lines, std::span<const WantedColumn> wanted) {
  // Few enough lines that their text stays in the L1 cache while the columns are converted one by one.
  const std::size_t group = std::clamp<std::size_t>(2048 / lines.width, 8, 48);
  std::size_t done = 0;
#if LPCHECK_X86
  if (has_avx512()) done = read_groups_avx512(lines, wanted);
#endif
  for (; done < lines.count; done += group) {
    const std::size_t whole = std::min(done + group, lines.count);
    std::size_t end = whole;
    for (const WantedColumn& column : wanted) end = read_column(lines, column, done, end);
    if (end < whole) return end;
  }
  return lines.count;
}

}  // namespace lpcheck::csv_scan
