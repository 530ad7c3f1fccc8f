// Each field is read backwards into 16 bytes, so that its last digit comes first whatever its length. What is known of
// those bytes is a 16-bit mask, and eight fields' masks are worked on together in one vector.
#include "frontends/formats/traces/csv_scan_avx512.hpp"

#include "lib/support/simd.hpp"

#if LPCHECK_X86

#include <immintrin.h>

namespace lpcheck::csv_scan::avx512 {
namespace {

/// Four fields, each ending just before `text` + an entry of `ends` - 1. The entries are `step` apart.
LPCHECK_AVX512 inline __m512i reversed_fields(const char* text, const std::uint32_t* ends, std::size_t step) {
  const char* windows = text - 17;
  __m512i four = _mm512_castsi128_si512(_mm_loadu_epi8(windows + ends[0]));
  four = _mm512_inserti32x4(four, _mm_loadu_epi8(windows + ends[step]), 1);
  four = _mm512_inserti32x4(four, _mm_loadu_epi8(windows + ends[2 * step]), 2);
  four = _mm512_inserti32x4(four, _mm_loadu_epi8(windows + ends[3 * step]), 3);
  return _mm512_shuffle_epi8(four, _mm512_set4_epi32(0x00010203, 0x04050607, 0x08090A0B, 0x0C0D0E0F));
}

LPCHECK_AVX512 inline __m128i joined(__mmask64 first, __mmask64 second) {
  return _mm_set_epi64x(static_cast<std::int64_t>(second), static_cast<std::int64_t>(first));
}

LPCHECK_AVX512 inline __m128i bits_below_first(__m128i masks) {
  return _mm_andnot_si128(masks, _mm_sub_epi16(masks, _mm_set1_epi16(1)));
}

/// For each of four fields, the numbers that each four of its digits make, without the mark.
LPCHECK_AVX512 inline __m512i sums_of_four_digits(__m512i digits, __mmask64 before_mark, __mmask64 used) {
  const __m512i closed =
      _mm512_maskz_mov_epi8(used, _mm512_mask_blend_epi8(before_mark, _mm512_bsrli_epi128(digits, 1), digits));
  return _mm512_madd_epi16(_mm512_maddubs_epi16(closed, _mm512_set1_epi16(0x0A01)), _mm512_set1_epi32(0x00640001));
}

/// Gives a bit for each field that it converted. The digits and the power of ten are exact doubles, so one division
/// rounds correctly.
LPCHECK_AVX512 inline __mmask8 convert_eight(__m512i first, __m512i second, char separator, char decimal_mark,
                                             double* out) {
  const __m512i separators = _mm512_set1_epi8(separator);
  const __m512i breaks = _mm512_set1_epi8('\n');
  const __m512i marks = _mm512_set1_epi8(decimal_mark);
  const __m512i minuses = _mm512_set1_epi8('-');
  const __m512i first_digits = _mm512_sub_epi8(first, _mm512_set1_epi8('0'));
  const __m512i second_digits = _mm512_sub_epi8(second, _mm512_set1_epi8('0'));
  const __m512i ten = _mm512_set1_epi8(10);

  const __m128i ends = joined(_mm512_cmpeq_epi8_mask(first, separators) | _mm512_cmpeq_epi8_mask(first, breaks),
                              _mm512_cmpeq_epi8_mask(second, separators) | _mm512_cmpeq_epi8_mask(second, breaks));
  const __m128i own = bits_below_first(ends);
  const __m128i digit =
      own & joined(_mm512_cmplt_epu8_mask(first_digits, ten), _mm512_cmplt_epu8_mask(second_digits, ten));
  const __m128i any_mark = own & joined(_mm512_cmpeq_epi8_mask(first, marks), _mm512_cmpeq_epi8_mask(second, marks));
  const __m128i fraction = own & bits_below_first(any_mark);
  const __m128i mark = any_mark & _mm_add_epi16(fraction, _mm_set1_epi16(1));
  const __m128i sign = _mm_andnot_si128(_mm_srli_epi16(own, 1), own) &
                       joined(_mm512_cmpeq_epi8_mask(first, minuses), _mm512_cmpeq_epi8_mask(second, minuses));
  const __mmask8 plain = _mm_mask_test_epi16_mask(
      _mm_mask_test_epi16_mask(_mm_cmpeq_epi16_mask(digit | mark | sign, own), digit, digit), ends, ends);

  // The digits before the mark move down by one, into its place.
  const __m128i used = (digit & fraction) | _mm_srli_epi16(_mm_andnot_si128(fraction, digit), 1);
  const __m512i eights = _mm512_madd_epi16(
      _mm512_packus_epi32(
          sums_of_four_digits(first_digits, _mm_cvtsi128_si64(fraction), _mm_cvtsi128_si64(used)),
          sums_of_four_digits(second_digits, _mm_extract_epi64(fraction, 1), _mm_extract_epi64(used, 1))),
      _mm512_set1_epi32(0x27100001));
  const __m512i interleaved =
      _mm512_add_epi64(_mm512_mul_epu32(_mm512_srli_epi64(eights, 32), _mm512_set1_epi64(100000000)),
                       _mm512_and_si512(eights, _mm512_set1_epi64(0xFFFFFFFF)));
  const __m512i whole = _mm512_permutexvar_epi64(_mm512_setr_epi64(0, 2, 4, 6, 1, 3, 5, 7), interleaved);
  const __m128i places = _mm_maskz_popcnt_epi16(_mm_test_epi16_mask(mark, mark), fraction);
  const __m512d power =
      _mm512_permutex2var_pd(_mm512_setr_pd(1, 1e1, 1e2, 1e3, 1e4, 1e5, 1e6, 1e7), _mm512_cvtepu16_epi64(places),
                             _mm512_setr_pd(1e8, 1e9, 1e10, 1e11, 1e12, 1e13, 1e14, 1e15));
  const __m512d size = _mm512_div_pd(_mm512_cvtepi64_pd(whole), power);
  _mm512_storeu_pd(out, _mm512_mask_xor_pd(size, _mm_test_epi16_mask(sign, sign), size, _mm512_set1_pd(-0.0)));
  return plain;
}

LPCHECK_AVX512 void index_with_avx512(std::string_view text, char separator, FieldIndex& index) {
  constexpr std::int64_t kEight = 0x0808080808080808;
  constexpr std::int64_t kFirst = 0x0807060504030201;
  const __m512i from_one =
      _mm512_setr_epi64(kFirst, kFirst + kEight, kFirst + 2 * kEight, kFirst + 3 * kEight, kFirst + 4 * kEight,
                        kFirst + 5 * kEight, kFirst + 6 * kEight, kFirst + 7 * kEight);
  std::uint32_t* const starts = index.starts.get();
  std::size_t count = 1;
  for (std::size_t at = 0; at < text.size(); at += 64) {
    const __m512i bytes = _mm512_loadu_si512(text.data() + at);
    std::uint64_t breaks = _mm512_cmpeq_epi8_mask(bytes, _mm512_set1_epi8('\n'));
    const std::uint64_t ends = breaks | _mm512_cmpeq_epi8_mask(bytes, _mm512_set1_epi8(separator));
    for (; breaks != 0; breaks = _blsr_u64(breaks)) {
      index.lines.push_back(
          static_cast<std::uint32_t>(count + static_cast<std::size_t>(_mm_popcnt_u64(ends & _blsmsk_u64(breaks))) - 1));
    }
    // Sixteen entries are written whether or not there are so many.
    std::uint32_t* out = starts + count;
    count += static_cast<std::size_t>(_mm_popcnt_u64(ends));
    __m512i places = _mm512_mask_compress_epi8(from_one, ends, from_one);
    do {
      _mm512_storeu_si512(out, _mm512_add_epi32(_mm512_cvtepu8_epi32(_mm512_castsi512_si128(places)),
                                                _mm512_set1_epi32(static_cast<int>(at))));
      places = _mm512_alignr_epi32(places, places, 4);
      out += 16;
    } while (out < starts + count);
  }
}

LPCHECK_AVX512 bool read_with_avx512(const Lines lines, std::size_t first_line, std::span<const WantedColumn> wanted,
                                     std::span<std::uint8_t> left_out) {
  unsigned any = 0;
  for (std::size_t c = 0; c < wanted.size(); ++c) {
    const std::uint32_t* ends = lines.starts + first_line * lines.width + wanted[c].field + 1;
    const __mmask8 converted = convert_eight(reversed_fields(lines.text, ends, lines.width),
                                             reversed_fields(lines.text, ends + 4 * lines.width, lines.width),
                                             lines.separator, lines.decimal_mark, wanted[c].values + first_line);
    any |= left_out[c] = static_cast<std::uint8_t>(~converted);
  }
  return any != 0;
}

}  // namespace

void index_fields(std::string_view text, char separator, FieldIndex& index) {
  index_with_avx512(text, separator, index);
}

bool read_short_numbers(const Lines& lines, std::size_t first_line, std::span<const WantedColumn> wanted,
                        std::span<std::uint8_t> left_out) {
  return read_with_avx512(lines, first_line, wanted, left_out);
}

}  // namespace lpcheck::csv_scan::avx512

#endif
