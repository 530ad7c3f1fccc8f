#include "frontends/formats/traces/numpy/npy.hpp"

#include <algorithm>
#include <bit>
#include <charconv>
#include <cstdint>
#include <cstring>

#include "frontends/formats/float16.hpp"
#include "frontends/formats/float32.hpp"
#include "lib/support/error.hpp"
#include "lib/support/text.hpp"

namespace lpcheck {
namespace {

constexpr std::size_t kMostNpyBytes = std::size_t{1} << 50U;

std::uint64_t unsigned_at(const char* bytes, std::size_t size, bool big_endian) {
  std::uint64_t value = 0;
  if (std::endian::native == std::endian::little && !big_endian && size == sizeof(value)) {
    std::memcpy(&value, bytes, sizeof(value));
    return value;
  }
  for (std::size_t i = 0; i < size; ++i)
    value = value << 8U | static_cast<unsigned char>(bytes[big_endian ? i : size - 1 - i]);
  return value;
}

std::int64_t sign_extended(std::uint64_t bits, std::size_t bytes) {
  const std::size_t unused = 64 - 8 * bytes;
  return static_cast<std::int64_t>(bits << unused) >> unused;
}

/// What follows `'key':` in the header's Python dictionary.
std::string_view entry(std::string_view header, const std::string& key, const std::string& name) {
  const std::size_t colon = header.find(':', header.find("'" + key + "'"));
  if (colon == std::string_view::npos) refuse("{}: the array's header has no {}", name, key);
  return trim(header.substr(colon + 1));
}

std::size_t leading_count(std::string_view text) {
  std::size_t count = kMostNpyBytes;
  std::from_chars(text.data(), text.data() + text.size(), count);
  return std::min(count, kMostNpyBytes);
}

}  // namespace

std::string read_exactly(const ByteStream& stream, std::size_t size, const std::string& name) {
  // It grows with what arrives, so a header that lies about its size cannot claim the memory.
  constexpr std::size_t kStep = std::size_t{1} << 22U;
  std::string data;
  for (std::size_t filled = 0; filled < size;) {
    if (filled == data.size()) data.resize(std::min(size, filled + kStep));
    const std::size_t count = stream(std::span(data).subspan(filled));
    if (count == 0) refuse("{}: the array is truncated", name);
    filled += count;
  }
  return data;
}

NpyHeader NpyHeader::read(const ByteStream& stream, const std::string& name) {
  const std::string start = read_exactly(stream, 8, name);
  if (!start.starts_with("\x93NUMPY")) refuse("{}: this is not a NumPy array", name);
  if (start[6] < 1 || start[6] > 3)
    refuse("{}: version {} of NumPy's format is newer than lpcheck reads", name, +start[6]);
  const std::string length = read_exactly(stream, start[6] == 1 ? 2 : 4, name);
  const std::uint64_t header_bytes = unsigned_at(length.data(), length.size(), false);
  if (header_bytes > 1U << 20U) refuse("{}: the array's header is corrupt", name);
  const std::string dictionary = read_exactly(stream, header_bytes, name);

  NpyHeader header;
  const std::string_view type = entry(dictionary, "descr", name);
  if (type.size() > 3 && type[0] == '\'' && std::string_view("fiubUS").find(type[2]) != std::string_view::npos) {
    header = {type[2], leading_count(type.substr(3)) * (type[2] == 'U' ? 4 : 1), type[1] == '>'};
  }
  header.fortran_order = entry(dictionary, "fortran_order", name).starts_with("True");
  const std::string_view shape = entry(dictionary, "shape", name);
  if (!shape.starts_with('(')) refuse("{}: the array's header is corrupt", name);
  std::size_t bytes = std::max<std::size_t>(header.item_bytes, 1);
  for (const std::string& part : split_list(shape.substr(1, shape.find(')') - 1))) {
    if (part.empty()) continue;
    const std::size_t extent = std::max<std::size_t>(header.shape.emplace_back(leading_count(part)), 1);
    if (extent >= kMostNpyBytes / bytes) refuse("{}: the array's shape is impossibly large", name);
    bytes *= extent;
  }
  return header;
}

std::size_t NpyHeader::items() const {
  std::size_t count = 1;
  for (const std::size_t extent : shape) count *= extent;
  return count;
}

bool NpyHeader::holds_numbers() const {
  return kind != 0 && !holds_text() && std::has_single_bit(item_bytes) && item_bytes <= 8 &&
         (kind != 'f' || item_bytes >= 2);
}

void NpyHeader::binary_values(const char* first, std::size_t stride, std::span<double> values) const {
  const auto read_as = [&]<typename Item>(Item item) {
    for (std::size_t i = 0; i < values.size(); ++i) {
      std::memcpy(&item, first + i * stride * sizeof(item), sizeof(item));
      values[i] = static_cast<double>(item);
    }
  };
  const bool is_native = big_endian == (std::endian::native == std::endian::big);
  if (kind == 'u' && item_bytes == 1) return read_as(std::uint8_t());
  if (is_native && kind == 'f' && item_bytes == sizeof(float)) return read_as(float());
  if (is_native && kind == 'f' && item_bytes == sizeof(double)) return read_as(double());
  for (std::size_t i = 0; i < values.size(); ++i) values[i] = binary_value(first + i * stride * item_bytes);
}

void NpyHeader::numbers(const char* first, std::size_t stride, std::span<double> values) const {
  binary_values(first, stride, values);
  if (kind != 'f' || item_bytes > sizeof(float)) return;
  for (double& value : values) value = widen_logged(static_cast<float>(value));
}

double NpyHeader::binary_value(const char* item) const {
  const std::uint64_t bits = unsigned_at(item, item_bytes, big_endian);
  if (kind == 'f' && item_bytes == 2) return float16_value(static_cast<std::uint16_t>(bits));
  if (kind == 'f') {
    return item_bytes == 8 ? std::bit_cast<double>(bits) : std::bit_cast<float>(static_cast<std::uint32_t>(bits));
  }
  return kind == 'i' ? static_cast<double>(sign_extended(bits, item_bytes)) : static_cast<double>(bits);
}

std::string NpyHeader::text(const char* item) const {
  if (holds_integers()) {
    const std::uint64_t bits = unsigned_at(item, item_bytes, big_endian);
    return kind == 'i' ? std::to_string(sign_extended(bits, item_bytes)) : std::to_string(bits);
  }
  if (kind == 'S') return {item, strnlen(item, item_bytes)};
  std::string result;
  for (std::size_t at = 0; at < item_bytes; at += 4) {
    const auto point = static_cast<char32_t>(unsigned_at(item + at, 4, big_endian));
    if (point != 0) append_utf8(result, point <= 0x10FFFF ? point : U'?');
  }
  return result;
}

std::string NpyHeader::to_c_order(const std::string& data) const {
  std::string ordered(data.size(), 0);
  for (std::size_t source = 0; source < items(); ++source) {
    std::size_t rest = source;
    std::size_t target = 0;
    for (const std::size_t extent : shape) {
      target = target * extent + rest % extent;
      rest /= extent;
    }
    std::memcpy(&ordered[target * item_bytes], &data[source * item_bytes], item_bytes);
  }
  return ordered;
}

}  // namespace lpcheck
