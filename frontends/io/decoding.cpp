#include "frontends/io/decoding.hpp"

#include <google/protobuf/io/gzip_stream.h>
#include <google/protobuf/io/zero_copy_stream_impl_lite.h>
#include <iconv.h>
#include <zlib.h>

#include <algorithm>
#include <cerrno>
#include <system_error>

#include "lib/support/error.hpp"
#include "lib/support/limits.hpp"
#include "lib/support/text.hpp"

namespace lpcheck {
namespace {

namespace protobuf_io = google::protobuf::io;

/// Protocol Buffers' gzip stream gives what it has after each read. zlib's gzread and Boost.Iostreams wait to fill
/// a buffer, which would stall a live pipe.
class GzipReader : protobuf_io::CopyingInputStream {
 public:
  GzipReader(ByteStream source, std::string name) : source_(std::move(source)), name_(std::move(name)) {}

  /// The next piece, which may be empty; nothing at the end.
  std::optional<std::string_view> next() {
    const void* data = nullptr;
    int size = 0;
    if (!gzip_.Next(&data, &size)) {
      const char* detail = gzip_.ZlibErrorMessage();
      if (gzip_.ZlibErrorCode() != Z_STREAM_END) {
        refuse("{}: the gzip data is corrupt ({})", name_, detail != nullptr ? detail : "no detail");
      }
      if (!checksum_passed_) refuse("{}: the gzip data is truncated", name_);
      return std::nullopt;
    }
    // The library ends quietly wherever its input does. The data is whole if the last progress ended a gzip member.
    if (gzip_.ZlibErrorCode() != Z_BUF_ERROR) checksum_passed_ = gzip_.ZlibErrorCode() == Z_STREAM_END;
    return std::string_view(static_cast<const char*>(data), static_cast<std::size_t>(size));
  }

 private:
  int Read(void* buffer, int size) override {
    return static_cast<int>(source_({static_cast<char*>(buffer), static_cast<std::size_t>(size)}));
  }

  ByteStream source_;
  std::string name_;
  protobuf_io::CopyingInputStreamAdaptor input_{this, 1 << 16};
  protobuf_io::GzipInputStream gzip_{&input_, protobuf_io::GzipInputStream::GZIP};
  bool checksum_passed_ = false;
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

/// The pieces of one of the readers above, as a stream.
template <typename Reader>
ByteStream stream_of_pieces(std::shared_ptr<Reader> reader) {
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

ByteStream decoded(ByteStream bytes, const std::string& name) {
  std::string head = first_bytes(bytes);
  if (head.starts_with("\x1F\x8B")) {
    bytes = stream_of_pieces(std::make_shared<GzipReader>(prepend(head, std::move(bytes)), name));
    head = first_bytes(bytes);
  }
  if (head.starts_with("\xFF\xFE") || head.starts_with("\xFE\xFF")) {
    return stream_of_pieces(std::make_shared<Utf16Reader>(prepend(head, std::move(bytes)), name));
  }
  return prepend(head.substr(head.starts_with("\xEF\xBB\xBF") ? 3 : 0), std::move(bytes));
}

}  // namespace

ByteStream as_text(ByteStream bytes, const std::string& name) {
  return LineLimit(decoded(std::move(bytes), name), name);
}

std::string read_text_file(const std::string& path, std::size_t limit) {
  InputFile file(path);
  return read_all(as_text(file.bytes(), file.name()), limit, file.name());
}

}  // namespace lpcheck
