#include "frontends/io/decoding.hpp"

#include <zlib.h>

#include <algorithm>

#include "lib/support/error.hpp"
#include "lib/support/limits.hpp"
#include "lib/support/text.hpp"

namespace lpcheck {
namespace {

class Gunzip {
 public:
  Gunzip(ByteStream source, std::string name) : source_(std::move(source)), name_(std::move(name)) {
    if (inflateInit2(&state_, MAX_WBITS + 16) != Z_OK) throw std::bad_alloc();
  }
  ~Gunzip() { inflateEnd(&state_); }
  Gunzip(const Gunzip&) = delete;
  Gunzip& operator=(const Gunzip&) = delete;

  std::size_t read(std::span<char> buffer) {
    state_.next_out = reinterpret_cast<Bytef*>(buffer.data());
    state_.avail_out = static_cast<uInt>(buffer.size());
    while (state_.avail_out == buffer.size()) {
      if (state_.avail_in == 0 && !output_pending_) {
        state_.next_in = reinterpret_cast<Bytef*>(input_.data());
        state_.avail_in = static_cast<uInt>(source_(input_));
        if (state_.avail_in == 0 && inside_member_) refuse("{}: the gzip data is truncated", name_);
        if (state_.avail_in == 0) break;
      }
      const int status = inflate(&state_, Z_NO_FLUSH);
      if (status != Z_OK && status != Z_STREAM_END && status != Z_BUF_ERROR) {
        refuse("{}: the gzip data is corrupt ({})", name_, state_.msg != nullptr ? state_.msg : "no detail");
      }
      // Files that were compressed apart and then joined are one stream of several members.
      inside_member_ = status != Z_STREAM_END;
      output_pending_ = inside_member_ && state_.avail_out == 0;
      if (!inside_member_) inflateReset(&state_);
    }
    return buffer.size() - state_.avail_out;
  }

 private:
  ByteStream source_;
  std::string name_;
  std::string input_ = std::string(std::size_t{1} << 16U, 0);
  z_stream state_{};
  bool inside_member_ = true;
  bool output_pending_ = false;
};

class Utf16Decoder {
 public:
  Utf16Decoder(ByteStream source, bool big_endian, std::string name)
      : source_(std::move(source)), big_endian_(big_endian), name_(std::move(name)) {}

  std::size_t operator()(std::span<char> buffer) {
    while (used_ == decoded_.size()) {
      if (!read_up_to(source_, raw_, raw_.size() + 1)) {
        if (!raw_.empty()) refuse("{}: the UTF-16 text ends in the middle of a character", name_);
        return 0;
      }
      decode();
    }
    const std::size_t count = decoded_.copy(buffer.data(), buffer.size(), used_);
    used_ += count;
    return count;
  }

 private:
  [[nodiscard]] char32_t unit(std::size_t at) const {
    const char32_t first = static_cast<unsigned char>(raw_[at]);
    const char32_t second = static_cast<unsigned char>(raw_[at + 1]);
    return big_endian_ ? first << 8U | second : second << 8U | first;
  }

  void decode() {
    decoded_.clear();
    used_ = 0;
    std::size_t at = 0;
    for (; at + 2 <= raw_.size(); at += 2) {
      char32_t point = unit(at);
      if (point >= 0xD800 && point <= 0xDFFF) {
        if (at + 4 > raw_.size()) break;
        at += 2;
        if (point > 0xDBFF || (unit(at) & 0xFC00U) != 0xDC00) refuse("{}: the UTF-16 text is corrupt", name_);
        point = 0x10000 + ((point - 0xD800) << 10U) + (unit(at) - 0xDC00);
      }
      append_utf8(decoded_, point);
    }
    raw_.erase(0, at);
  }

  ByteStream source_;
  bool big_endian_;
  std::string name_;
  std::string raw_;
  std::string decoded_;
  std::size_t used_ = 0;
};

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
    // Within one such read no line can be too long, so only its first and last breaks matter.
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
    const auto gunzip = std::make_shared<Gunzip>(prepend(head, std::move(bytes)), name);
    bytes = [gunzip](std::span<char> buffer) { return gunzip->read(buffer); };
    head = first_bytes(bytes);
  }
  const bool marked = head.starts_with("\xFF\xFE") || head.starts_with("\xFE\xFF");
  const bool unmarked = head.size() >= 4 && (head[0] == 0) != (head[1] == 0) && (head[0] == 0) == (head[2] == 0) &&
                        (head[1] == 0) == (head[3] == 0);
  if (marked || unmarked) {
    const bool big_endian = head[0] == '\xFE' || head[0] == 0;
    return Utf16Decoder(prepend(head.substr(marked ? 2 : 0), std::move(bytes)), big_endian, name);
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

std::string to_utf8(std::string text) {
  if (is_utf8(text)) return text;
  std::string converted;
  for (const char byte : text) append_utf8(converted, static_cast<unsigned char>(byte));
  return converted;
}

}  // namespace lpcheck
