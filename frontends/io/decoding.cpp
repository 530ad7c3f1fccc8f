#include "frontends/io/decoding.hpp"

#include <iconv.h>
#include <isa-l/igzip_lib.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <cstdint>
#include <memory>
#include <optional>
#include <system_error>
#include <utility>
#include <vector>

#include "lib/support/error.hpp"
#include "lib/support/limits.hpp"
#include "lib/support/text.hpp"

namespace lpcheck {
namespace {

/// ISA-L inflates about three times as fast as zlib. It gives what it has after each read, so a live pipe does not
/// stall.
class GzipReader {
 public:
  GzipReader(ByteStream source, std::string name) : source_(std::move(source)), name_(std::move(name)) {
    isal_inflate_init(&state_);
  }

  std::size_t read(std::span<char> buffer) {
    constexpr std::size_t kMostBytes = std::size_t{1} << 30U;
    const auto room = static_cast<std::uint32_t>(std::min(buffer.size(), kMostBytes));
    while (room > 0) {
      state_.next_out = reinterpret_cast<std::uint8_t*>(buffer.data());
      state_.avail_out = room;
      if (part_ == Part::kBetweenMembers && state_.avail_in > 0) start_member();
      if (part_ == Part::kHeader && state_.avail_in > 0) read_header();
      if (part_ == Part::kData) inflate_data();
      if (state_.avail_out < room) return room - state_.avail_out;
      if (state_.avail_in == 0 && !refill()) break;
    }
    return 0;
  }

 private:
  enum class Part : std::uint8_t { kBetweenMembers, kHeader, kData };

  void require_intact(bool holds) const {
    if (!holds) refuse("{}: the gzip data is corrupt", name_);
  }

  void start_member() {
    require_intact(*state_.next_in == 0x1F);
    isal_inflate_reset(&state_);
    isal_gzip_header_init(&header_);
    state_.crc_flag = ISAL_GZIP_NO_HDR_VER;
    part_ = Part::kHeader;
  }

  /// Left to itself, the library would forget the flags of a header that comes in several reads.
  void read_header() {
    const int status = isal_read_gzip_header(&state_, &header_);
    require_intact(status == ISAL_DECOMP_OK || status == ISAL_END_INPUT);
    if (status == ISAL_DECOMP_OK) part_ = Part::kData;
  }

  void inflate_data() {
    require_intact(isal_inflate(&state_) == ISAL_DECOMP_OK);
    if (state_.block_state == ISAL_BLOCK_FINISH) part_ = Part::kBetweenMembers;
  }

  bool refill() {
    state_.next_in = reinterpret_cast<std::uint8_t*>(input_.data());
    state_.avail_in = static_cast<std::uint32_t>(source_(input_));
    if (state_.avail_in == 0 && part_ != Part::kBetweenMembers) refuse("{}: the gzip data is truncated", name_);
    return state_.avail_in > 0;
  }

  ByteStream source_;
  std::string name_;
  std::vector<char> input_ = std::vector<char>(std::size_t{1} << 19U);
  ::inflate_state state_{};
  isal_gzip_header header_{};
  Part part_ = Part::kBetweenMembers;
};

/// UTF-16 with its byte-order mark, which iconv reads.
class Utf16Reader {
 public:
  Utf16Reader(ByteStream source, std::string name)
      : source_(std::move(source)), name_(std::move(name)), iconv_(iconv_open("UTF-8", "UTF-16")) {
    if (reinterpret_cast<std::intptr_t>(iconv_) == -1)
      throw std::system_error(errno, std::generic_category(), "UTF-16");
  }
  ~Utf16Reader() { iconv_close(iconv_); }
  Utf16Reader(const Utf16Reader&) = delete;
  Utf16Reader& operator=(const Utf16Reader&) = delete;

  /// The next piece, which may be empty; nothing at the end.
  std::optional<std::string_view> next() {
    if (!read_up_to(source_, raw_, raw_.size() + 1)) {
      if (!raw_.empty()) refuse("{}: the UTF-16 text ends in the middle of a character", name_);
      return std::nullopt;
    }
    text_.resize(2 * raw_.size());  // UTF-8 is less than twice as long
    char* from = raw_.data();
    char* to = text_.data();
    std::size_t unread = raw_.size();
    std::size_t room = text_.size();
    // The start of a character that is cut off stays for the next piece.
    if (iconv(iconv_, &from, &unread, &to, &room) == static_cast<std::size_t>(-1) && errno != EINVAL)
      refuse("{}: the UTF-16 text is corrupt", name_);
    raw_.erase(0, raw_.size() - unread);
    return std::string_view(text_).substr(0, text_.size() - room);
  }

 private:
  ByteStream source_;
  std::string name_;
  iconv_t iconv_;
  std::string raw_;
  std::string text_;
};

ByteStream stream_of_pieces(std::shared_ptr<Utf16Reader> reader) {
  return [reader = std::move(reader), piece = std::optional(std::string_view())](std::span<char> buffer) mutable {
    while (piece && piece->empty()) piece = reader->next();
    if (!piece) return std::size_t{0};
    const std::size_t count = piece->copy(buffer.data(), buffer.size());
    piece->remove_prefix(count);
    return count;
  };
}

std::string first_bytes(const ByteStream& stream) {
  std::string head;
  read_up_to(stream, head, 4);
  return head;
}

/// Refuses a line beyond the limit as it passes, before anything has gathered or parsed it.
class LineLimit {
 public:
  LineLimit(ByteStream source, std::string name) : source_(std::move(source)), name_(std::move(name)) {}

  std::size_t operator()(std::span<char> buffer) {
    // A read is no longer than the limit, so only a line that began before it can be too long.
    const std::string_view text(buffer.data(), source_(buffer.first(std::min(buffer.size(), limits::kLineBytes))));
    const auto is_break = [](char c) { return c == '\n' || c == '\r'; };
    const auto first_break = static_cast<std::size_t>(std::ranges::find_if(text, is_break) - text.begin());
    if (position_ + first_break - line_start_ > limits::kLineBytes) {
      refuse("{}: the line that starts at byte {} is longer than {} MiB", name_, with_commas(line_start_),
             limits::kLineBytes >> 20U);
    }
    if (first_break < text.size()) line_start_ = position_ + text.find_last_of("\r\n") + 1;
    position_ += text.size();
    return text.size();
  }

 private:
  ByteStream source_;
  std::string name_;
  std::uint64_t position_ = 0;
  std::uint64_t line_start_ = 0;
};

void refuse_other_compression(std::string_view head, const std::string& name) {
  constexpr std::array<std::pair<std::string_view, std::string_view>, 4> kTools{
      {{"\x28\xB5\x2F\xFD", "zstd"}, {"\xFD\x37zX", "xz"}, {"\x04\x22\x4D\x18", "lz4"}, {"BZh9", "bzip2"}}};
  for (const auto& [signature, tool] : kTools) {
    if (head.starts_with(signature))
      refuse("{0}: it is compressed with {1}, so unpack it with {1} -d{2}", name, tool,
             tool == "zstd" ? "; if it is part of a ROS 2 bag, give the bag's folder instead" : "");
  }
}

ByteStream decoded(ByteStream bytes, const std::string& name) {
  bytes = unpacked(std::move(bytes), name);
  const std::string head = first_bytes(bytes);
  if (head.starts_with("\xFF\xFE") || head.starts_with("\xFE\xFF")) {
    return stream_of_pieces(std::make_shared<Utf16Reader>(prepend(head, std::move(bytes)), name));
  }
  return prepend(head.substr(head.starts_with("\xEF\xBB\xBF") ? 3 : 0), std::move(bytes));
}

}  // namespace

ByteStream unpacked(ByteStream bytes, const std::string& name) {
  const std::string head = first_bytes(bytes);
  refuse_other_compression(head, name);
  if (!head.starts_with("\x1F\x8B")) return prepend(head, std::move(bytes));
  const auto gzip = std::make_shared<GzipReader>(prepend(head, std::move(bytes)), name);
  return [gzip](std::span<char> buffer) { return gzip->read(buffer); };
}

ByteStream as_text(ByteStream bytes, const std::string& name) {
  return LineLimit(decoded(std::move(bytes), name), name);
}

std::string read_text_file(const std::string& path, std::size_t limit) {
  InputFile file(path);
  return read_all(as_text(file.bytes(), file.name()), limit, file.name());
}

}  // namespace lpcheck
