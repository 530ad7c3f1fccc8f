#include "grammar/framing.hpp"

#include <zlib.h>

#include "lib/support/error.hpp"

namespace lpcheck::framing {
namespace {

constexpr char kKindTag = 0x0A;
constexpr char kFormatTag = 0x10;
constexpr char kChecksumTag = 0x7D;
constexpr std::size_t kChecksumBytes = 5;

std::string checksum_field(std::string_view message) {
  const auto sum = crc32_z(0, reinterpret_cast<const Bytef*>(message.data()), message.size());
  std::string field(1, kChecksumTag);
  for (unsigned shift = 0; shift < 32; shift += 8) field += static_cast<char>(sum >> shift);
  return field;
}

std::string opening(std::string_view kind) {
  return std::string{kKindTag, static_cast<char>(kind.size())}.append(kind);
}

}  // namespace

bool starts_as(std::string_view bytes, std::string_view kind) { return bytes.starts_with(opening(kind)); }

std::string sealed(std::string message) { return message.append(checksum_field(message)); }

void check(std::string_view bytes, std::string_view kind, unsigned newest, std::string_view file) {
  if (bytes.empty()) refuse("{}: the file is empty", file);
  if (!starts_as(bytes, kind)) refuse("{}: this is not an {} file", file, kind);
  const std::string_view rest = bytes.substr(opening(kind).size());
  const bool has_format = rest.size() >= 2 + kChecksumBytes && rest[0] == kFormatTag && rest[1] != 0;
  // The version is judged first, because a later format may be framed differently.
  if (const unsigned format = has_format ? static_cast<unsigned char>(rest[1]) : 0; format > newest) {
    refuse("{}: format {} is newer than this lpcheck reads (format {}); upgrade lpcheck", file, format, newest);
  }
  if (!has_format || !bytes.ends_with(checksum_field(bytes.substr(0, bytes.size() - kChecksumBytes)))) {
    refuse("{}: the file is truncated or corrupt (its checksum does not match)", file);
  }
}

}  // namespace lpcheck::framing
