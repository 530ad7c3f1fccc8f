// Each field is read backwards into a block of 16 bytes, so that its last digit comes first whatever its length. A
// vector holds as many fields as it has blocks, and no branch depends on their digits.
#include "frontends/formats/traces/csv_scan.hpp"

#include <algorithm>
#include <array>
#include <bit>
#include <charconv>
#include <cmath>

#include "lib/support/simd_targets.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "frontends/formats/traces/csv_scan.cpp"
#include <hwy/foreach_target.h>  // NOLINT(bugprone-suspicious-include)
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace lpcheck::csv_scan::HWY_NAMESPACE {

namespace hn = hwy::HWY_NAMESPACE;
constexpr hn::CappedTag<std::uint8_t, 64> kBytes;
constexpr std::size_t kWidth = hn::MaxLanes(kBytes);
using Bytes = hn::Vec<decltype(kBytes)>;

/// A bit for each of 64 bytes that is the wanted one.
HWY_INLINE std::uint64_t matches(const char* text, char wanted) {
  std::uint64_t all = 0;
#pragma GCC unroll 4
  for (std::size_t at = 0; at < 64; at += kWidth) {
    const Bytes bytes = hn::LoadU(kBytes, reinterpret_cast<const std::uint8_t*>(text) + at);
    std::uint64_t bits = 0;
    hn::StoreMaskBits(kBytes, hn::Eq(bytes, hn::Set(kBytes, static_cast<std::uint8_t>(wanted))),
                      reinterpret_cast<std::uint8_t*>(&bits));
    all |= bits << at;
  }
  return all;
}

void find_fields(std::string_view text, char separator, FieldIndex& index) {
  std::uint32_t* const starts = index.starts.get();
  std::size_t count = 1;
  for (std::size_t at = 0; at < text.size(); at += 64) {
    std::uint64_t breaks = matches(text.data() + at, '\n');
    std::uint64_t ends = breaks | matches(text.data() + at, separator);
    for (; breaks != 0; breaks &= breaks - 1) {
      const auto up_to_break = static_cast<std::size_t>(std::popcount(ends & (breaks ^ (breaks - 1))));
      index.lines.push_back(static_cast<std::uint32_t>(count + up_to_break - 1));
    }
    // Eight entries are written whether or not there are so many, since a mispredicted loop would cost more.
    std::uint32_t* out = starts + count;
    count += static_cast<std::size_t>(std::popcount(ends));
    do {
#pragma GCC unroll 8
      for (int i = 0; i < 8; ++i) {
        *out++ = static_cast<std::uint32_t>(at + 1) + static_cast<std::uint32_t>(std::countr_zero(ends));
        ends &= ends - 1;
      }
    } while (ends != 0);
  }
}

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

#if HWY_TARGET != HWY_SCALAR
constexpr hn::Repartition<std::uint64_t, decltype(kBytes)> kWords;
using Words = hn::Vec<decltype(kWords)>;
constexpr std::size_t kLinesAtOnce = hn::MaxLanes(kWords);
using Block = std::array<std::uint8_t, 16>;

HWY_INLINE Bytes in_each_block(const Block& block) {
  alignas(16) const Block aligned = block;
  return hn::LoadDup128(kBytes, aligned.data());
}

HWY_INLINE Bytes where(Bytes bytes, char wanted) {
  return hn::VecFromMask(kBytes, hn::Eq(bytes, hn::Set(kBytes, static_cast<std::uint8_t>(wanted))));
}

/// In each block, the bytes before the first that is set. Taking 1 from the block sets just those.
HWY_INLINE Bytes before_first(Bytes set) {
  const Words words = hn::BitCast(kWords, set);
  const Words borrows = hn::ShiftLeftBytes<8>(kWords, hn::VecFromMask(kWords, hn::Eq(words, hn::Zero(kWords))));
  const Words less_one = hn::Add(words, hn::OddEven(borrows, hn::Set(kWords, ~std::uint64_t{0})));
  return hn::AndNot(set, hn::BitCast(kBytes, less_one));
}

/// The 16 bytes up to the end of a field, for each block. Those fields' entries in the index are `step` apart.
template <typename Tag>
HWY_INLINE hn::Vec<Tag> windows(Tag tag, const char* text, const std::uint32_t* next_starts, std::size_t step) {
  constexpr std::size_t kBlocks = hn::MaxLanes(Tag()) / 16;
  if constexpr (kBlocks == 1) {
    return hn::LoadU(tag, reinterpret_cast<const std::uint8_t*>(text) + *next_starts - 17);
  } else {
    const hn::Half<Tag> half;
    return hn::Combine(tag, windows(half, text, next_starts + kBlocks / 2 * step, step),
                       windows(half, text, next_starts, step));
  }
}

/// The number that each eight digits make, the least significant first.
HWY_INLINE Words eights_of(Bytes digits) {
  const hn::Repartition<std::uint16_t, decltype(kBytes)> twos;
  const hn::Repartition<std::uint32_t, decltype(kBytes)> fours;
  const auto pairs = hn::ShiftRight<8>(hn::Mul(hn::BitCast(twos, digits), hn::Set(twos, 0x100 + 10)));
  const auto quads = hn::ShiftRight<16>(hn::Mul(hn::BitCast(fours, pairs), hn::Set(fours, 0x10000 + 100)));
  const Words both = hn::BitCast(kWords, quads);
  return hn::Add(hn::And(both, hn::Set(kWords, 0xFFFFFFFF)),
                 hn::MulEven(hn::BitCast(fours, hn::ShiftRight<32>(both)), hn::Set(fours, 10'000)));
}

/// Each has two words for each field.
struct ParsedFields {
  Words digits;
  /// The power of ten to divide by, or 0 without a mark.
  Words divisor;
  /// These two are 0 unless it has a minus, and unless it is anything but up to 15 digits, marks and signs.
  Words sign;
  Words fault;
};

HWY_INLINE ParsedFields parse(Bytes window, char separator, char decimal_mark) {
  const Bytes text =
      hn::TableLookupBytes(window, in_each_block({15, 14, 13, 12, 11, 10, 9, 8, 7, 6, 5, 4, 3, 2, 1, 0}));
  const Bytes ends = hn::Or(where(text, separator), where(text, '\n'));
  const Bytes own = before_first(ends);
  const Bytes marks = hn::And(own, where(text, decimal_mark));
  const Bytes sign = hn::And(hn::And(own, where(text, '-')), hn::ShiftRightBytes<1>(kBytes, ends));
  const Bytes values = hn::Sub(text, hn::Set(kBytes, '0'));
  const Bytes body = hn::And(hn::Xor(own, sign), values);
  // The digits before the mark move down by one, into its place.
  const Bytes digits = hn::IfVecThenElse(before_first(marks), body, hn::ShiftRightBytes<1>(kBytes, body));
  // A field must also end in a digit, and leave room in its block for the separator before it.
  const Bytes should_be_digits =
      hn::Or(hn::Max(digits, hn::And(values, in_each_block({0xFF}))),
             hn::And(own, in_each_block({0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0xFF})));
  return {eights_of(digits), eights_of(hn::And(marks, hn::Set(kBytes, 1))), hn::BitCast(kWords, sign),
          hn::BitCast(kWords, hn::SaturatedSub(should_be_digits, hn::Set(kBytes, 9)))};
}

/// The fields of the even lines and of the odd ones, in the order of the lines. They are below 2^52.
HWY_INLINE auto as_doubles(Words even, Words odd) {
  const hn::Repartition<std::uint32_t, decltype(kBytes)> halves;
  const hn::Rebind<double, decltype(kWords)> reals;
  const Words high =
      hn::MulEven(hn::BitCast(halves, hn::InterleaveUpper(kWords, even, odd)), hn::Set(halves, 100'000'000));
  const Words whole = hn::Add(high, hn::InterleaveLower(kWords, even, odd));
  const auto shift = hn::Set(reals, 0x1p52);
  return hn::Sub(hn::Or(hn::BitCast(reals, whole), shift), shift);
}

HWY_INLINE auto is_clear(Words even, Words odd) {
  return hn::Eq(hn::Or(hn::InterleaveLower(kWords, even, odd), hn::InterleaveUpper(kWords, even, odd)),
                hn::Zero(kWords));
}

/// Converts a column of kLinesAtOnce lines, and gives a bit for each that it could not. The digits and the power of
/// ten are exact doubles, so one division rounds correctly.
HWY_INLINE unsigned convert(const Lines& lines, WantedColumn column, std::size_t line) {
  const hn::Rebind<double, decltype(kWords)> reals;
  const std::uint32_t* next_starts = lines.starts + line * lines.width + column.field + 1;
  const ParsedFields even =
      parse(windows(kBytes, lines.text, next_starts, 2 * lines.width), lines.separator, lines.decimal_mark);
  const ParsedFields odd = parse(windows(kBytes, lines.text, next_starts + lines.width, 2 * lines.width),
                                 lines.separator, lines.decimal_mark);
  const auto sizes =
      hn::Div(as_doubles(even.digits, odd.digits), hn::Max(as_doubles(even.divisor, odd.divisor), hn::Set(reals, 1)));
  hn::StoreU(hn::IfThenElse(hn::RebindMask(reals, is_clear(even.sign, odd.sign)), sizes, hn::Neg(sizes)), reals,
             column.values + line);
  std::array<std::uint8_t, 8> left_out{};
  hn::StoreMaskBits(kWords, hn::Not(is_clear(even.fault, odd.fault)), left_out.data());
  return left_out[0];
}
#endif

/// Gives the first line that it cannot read, or `end`.
std::size_t read_column(const Lines lines, WantedColumn column, std::size_t line, std::size_t end) {
#if HWY_TARGET != HWY_SCALAR
  for (; line + kLinesAtOnce <= end; line += kLinesAtOnce) {
    for (unsigned left_out = convert(lines, column, line); left_out != 0; left_out &= left_out - 1) {
      const std::size_t other = line + static_cast<std::size_t>(std::countr_zero(left_out));
      if (!read_plain_number(lines.field(other, column.field), lines.decimal_mark, column.values[other])) return other;
    }
  }
#endif
  for (; line < end; ++line) {
    if (!read_plain_number(lines.field(line, column.field), lines.decimal_mark, column.values[line])) return line;
  }
  return end;
}

}  // namespace lpcheck::csv_scan::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace lpcheck::csv_scan {

HWY_EXPORT(find_fields);
HWY_EXPORT(read_column);

FieldIndex index_fields(const TextBlock& block, char separator) {
  FieldIndex index{decltype(FieldIndex::starts)(new std::uint32_t[block.text.size() + TextBlock::kPadding]), {0}};
  index.starts[0] = 0;
  HWY_DYNAMIC_DISPATCH(find_fields)(block.text, separator, index);
  return index;
}

std::size_t read_numbers(const Lines& lines, std::span<const WantedColumn> wanted) {
  // Few enough lines that their text stays in the L1 cache while the columns are converted one by one, and enough to
  // fill the widest vectors.
  const std::size_t group = 8 * std::clamp<std::size_t>(256 / lines.width, 1, 8);
  for (std::size_t done = 0; done < lines.count; done += group) {
    const std::size_t whole = std::min(done + group, lines.count);
    std::size_t end = whole;
    for (const WantedColumn& column : wanted) end = HWY_DYNAMIC_DISPATCH(read_column)(lines, column, done, end);
    if (end < whole) return end;
  }
  return lines.count;
}

}  // namespace lpcheck::csv_scan
#endif
