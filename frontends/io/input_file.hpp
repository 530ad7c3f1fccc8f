#pragma once

#include <atomic>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <memory>
#include <span>
#include <string>

namespace lpcheck {

/// Fills the start of the buffer and tells how much; 0 only at the end. It waits for no more than one byte.
using ByteStream = std::function<std::size_t(std::span<char> buffer)>;

/// An open file, a pipe, or standard input for the path `-`. Failures are InputErrors that name it.
class InputFile {
 public:
  explicit InputFile(const std::string& path);

  /// The path, safe to print.
  [[nodiscard]] const std::string& name() const { return name_; }
  /// Whether it can be read again by opening its path again.
  [[nodiscard]] bool is_plain_file() const { return is_plain_file_; }
  /// The first bytes, without consuming them. From a pipe it takes `least` if it can, and what else has arrived.
  [[nodiscard]] std::string peek(std::size_t least);
  /// Copies a pipe to a nameless temporary file, so that it can be read more than once.
  void make_rereadable();
  /// From the start. A pipe gives one stream only.
  [[nodiscard]] ByteStream bytes();
  /// A new descriptor for random access, which the caller closes.
  [[nodiscard]] int duplicate_descriptor();

 private:
  std::string name_;
  std::shared_ptr<const int> descriptor_;
  bool is_plain_file_ = false;
  bool seekable_ = false;
  bool consumed_ = false;
  std::int64_t start_ = 0;
  std::string peeked_;
};

/// While this exists and `flag` is set, every pipe of the process ends after the bytes that have already arrived.
class PipeStop {
 public:
  explicit PipeStop(std::shared_ptr<const std::atomic<bool>> flag);
  ~PipeStop();
  PipeStop(const PipeStop&) = delete;
  PipeStop& operator=(const PipeStop&) = delete;

  [[nodiscard]] static bool is_requested();

 private:
  std::shared_ptr<const std::atomic<bool>> flag_;
};

/// The stream with `front` put back before it.
ByteStream prepend(std::string front, ByteStream rest);
/// Appends what the stream gives until the text has `size` bytes; false if the stream ended first.
bool read_up_to(const ByteStream& stream, std::string& text, std::size_t size);
/// All of a stream, which must be at most `limit` bytes.
std::string read_all(const ByteStream& stream, std::size_t limit, const std::string& name);

}  // namespace lpcheck
