#include "frontends/io/input_file.hpp"

#include <fcntl.h>
#include <poll.h>
#include <sys/ioctl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <cstdlib>
#include <cstring>
#include <optional>
#include <utility>

#include "frontends/io/output_file.hpp"
#include "frontends/io/read_files.hpp"
#include "lib/support/error.hpp"
#include "lib/support/text.hpp"

namespace lpcheck {
namespace {

constexpr std::size_t kReadBytes = std::size_t{1} << 16U;

std::shared_ptr<const int> owned(int descriptor) {
  return {new int(descriptor), [](const int* held) {
            close(*held);
            delete held;
          }};
}

/// Pipes are read on whichever thread is free, so this cannot belong to one.
std::atomic<const std::atomic<bool>*> pipe_stop_flag;

/// Waits for a pipe's next byte or its end. If a stop comes first, it gives the number of bytes that have arrived.
std::optional<std::size_t> wait_unless_stopped(int descriptor) {
  constexpr int kMillisecondsBetweenLooks = 50;
  for (pollfd pipe{descriptor, POLLIN}; !PipeStop::is_requested();) {
    if (pipe_stop_flag == nullptr || poll(&pipe, 1, kMillisecondsBetweenLooks) > 0) return std::nullopt;
  }
  int arrived = 0;
  return ioctl(descriptor, FIONREAD, &arrived) == 0 ? static_cast<std::size_t>(arrived) : 0;
}

ByteStream stream_of(const std::shared_ptr<const int>& descriptor, std::int64_t offset, const std::string& name) {
  return [=, last_bytes = std::optional<std::size_t>()](std::span<char> buffer) mutable -> std::size_t {
    if (offset < 0 && !last_bytes) last_bytes = wait_unless_stopped(*descriptor);
    if (last_bytes == 0U) return 0;
    if (last_bytes) buffer = buffer.first(std::min(buffer.size(), *last_bytes));
    ssize_t count = 0;
    do {
      count = offset < 0 ? read(*descriptor, buffer.data(), buffer.size())
                         : pread(*descriptor, buffer.data(), buffer.size(), offset);
    } while (count < 0 && errno == EINTR);
    if (count < 0) refuse("{}: cannot read: {}", name, std::strerror(errno));
    if (offset >= 0) offset += count;
    if (last_bytes) *last_bytes -= static_cast<std::size_t>(count);
    return static_cast<std::size_t>(count);
  };
}

}  // namespace

InputFile::InputFile(const std::string& path) : name_(path == "-" ? "standard input" : printable(path)) {
  const int descriptor = path == "-" ? dup(STDIN_FILENO) : open(path.c_str(), O_RDONLY | O_CLOEXEC);
  if (descriptor < 0) refuse("{}: cannot open: {}", name_, std::strerror(errno));
  descriptor_ = owned(descriptor);
  ReadFiles::note(path);
  struct stat status {};
  if (fstat(descriptor, &status) != 0) refuse("{}: cannot open: {}", name_, std::strerror(errno));
  if (S_ISDIR(status.st_mode)) refuse("{}: this is a directory, not a file", name_);
  seekable_ = S_ISREG(status.st_mode);
  is_plain_file_ = seekable_ && path != "-";
  if (seekable_) start_ = lseek(descriptor, 0, SEEK_CUR);
  constexpr std::string_view kLfsPointer = "version https://git-lfs";
  constexpr off_t kLongestLfsPointer = 1024;
  if (is_plain_file_ && status.st_size < kLongestLfsPointer && peek(kLfsPointer.size()).starts_with(kLfsPointer))
    refuse("{}: this is only Git LFS's pointer to the file; fetch that with git lfs pull", name_);
}

std::string InputFile::peek(std::size_t least) {
  read_up_to(stream_of(descriptor_, seekable_ ? start_ + static_cast<std::int64_t>(peeked_.size()) : -1, name_),
             peeked_, least);
  return peeked_;
}

void InputFile::make_rereadable() {
  if (seekable_) return;
  const char* directory = std::getenv("TMPDIR");
  std::string path = std::string(directory != nullptr && *directory != 0 ? directory : "/tmp") + "/lpcheck-XXXXXX";
  const int spool = mkostemp(path.data(), O_CLOEXEC);
  if (spool < 0) refuse("{}: cannot make a temporary copy in {}: {}", name_, path, std::strerror(errno));
  unlink(path.c_str());
  const auto copy = owned(spool);
  const ByteStream source = bytes();
  std::string buffer(kReadBytes, 0);
  while (const std::size_t count = source(buffer)) {
    write_fully(spool, {buffer.data(), count}, "the temporary copy of " + name_);
  }
  descriptor_ = copy;
  seekable_ = true;
}

ByteStream InputFile::bytes() {
  if (seekable_) return stream_of(descriptor_, start_, name_);
  if (std::exchange(consumed_, true)) refuse("{}: a pipe can be read only once", name_);
  return prepend(peeked_, stream_of(descriptor_, -1, name_));
}

int InputFile::duplicate_descriptor() {
  make_rereadable();
  return fcntl(*descriptor_, F_DUPFD_CLOEXEC, 0);
}

PipeStop::PipeStop(std::shared_ptr<const std::atomic<bool>> flag) : flag_(std::move(flag)) {
  pipe_stop_flag = flag_.get();
}

PipeStop::~PipeStop() { pipe_stop_flag = nullptr; }

bool PipeStop::is_requested() {
  const std::atomic<bool>* flag = pipe_stop_flag;
  return flag != nullptr && *flag;
}

ByteStream prepend(std::string front, ByteStream rest) {
  return [front = std::move(front), rest = std::move(rest), used = std::size_t{0}](std::span<char> buffer) mutable {
    if (used == front.size()) return rest(buffer);
    const std::size_t count = front.copy(buffer.data(), buffer.size(), used);
    used += count;
    return count;
  };
}

bool read_up_to(const ByteStream& stream, std::string& text, std::size_t size) {
  while (text.size() < size) {
    const std::size_t filled = text.size();
    text.resize(filled + kReadBytes);
    text.resize(filled + stream(std::span(text).subspan(filled)));
    if (text.size() == filled) return false;
  }
  return true;
}

std::string read_all(const ByteStream& stream, std::size_t limit, const std::string& name) {
  std::string text;
  if (read_up_to(stream, text, limit + 1)) refuse("{}: larger than the limit of {} MiB", name, limit >> 20U);
  return text;
}

}  // namespace lpcheck
