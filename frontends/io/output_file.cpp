#include "frontends/io/output_file.hpp"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>
#include <cstring>
#include <filesystem>
#include <random>

#include "frontends/io/read_files.hpp"
#include "lib/support/error.hpp"
#include "lib/support/text.hpp"

namespace lpcheck {
namespace {

namespace fs = std::filesystem;

std::string name_beside(const std::string& target) {
  return (fs::path(target).parent_path() / fmt::format(".lpcheck-{:08x}.tmp", std::random_device()())).string();
}

}  // namespace

OutputFile::OutputFile(const std::string& path) : name_(path == "-" ? "standard output" : printable(path)) {
  ReadFiles::protect_from(path);
  struct stat existing {};
  const bool exists = stat(path.c_str(), &existing) == 0;
  if (is_standard_output(path)) {
    descriptor_ = dup(STDOUT_FILENO);
  } else if (exists && !S_ISREG(existing.st_mode)) {
    descriptor_ = open(path.c_str(), O_WRONLY | O_CLOEXEC);
  } else {
    if (exists && access(path.c_str(), W_OK) != 0) fail();
    // Replacing a link's target keeps the link.
    target_ = written_path(path);
    if (target_.empty()) refuse("{}: not a usable path for a file", quote(path));
#ifdef O_TMPFILE
    if (access("/proc/self/fd", X_OK) == 0) {
      descriptor_ = open(fs::path(target_).parent_path().c_str(), O_TMPFILE | O_WRONLY | O_CLOEXEC, 0666);
    }
#endif
    if (descriptor_ < 0) {
      temporary_ = name_beside(target_);
      descriptor_ = open(temporary_.c_str(), O_CREAT | O_EXCL | O_WRONLY | O_CLOEXEC, 0666);
    }
    if (descriptor_ >= 0 && exists) fchmod(descriptor_, existing.st_mode & 0777U);
  }
  if (descriptor_ < 0) fail();
}

OutputFile::~OutputFile() {
  close(descriptor_);
  if (!temporary_.empty()) unlink(temporary_.c_str());
}

void OutputFile::fail() const { refuse("{}: cannot write: {}", name_, std::strerror(errno)); }

void OutputFile::write(std::string_view bytes) {
  constexpr std::size_t kBufferBytes = 1U << 16U;
  if (bytes.size() >= kBufferBytes) {
    flush();
    return write_fully(descriptor_, bytes, name_);
  }
  pending_ += bytes;
  if (pending_.size() >= kBufferBytes) flush();
}

void OutputFile::flush() {
  write_fully(descriptor_, pending_, name_);
  pending_.clear();
}

void OutputFile::commit(Durability durability) {
  flush();
  if (target_.empty()) return;
  // Checked again, because more inputs may have been opened in the meantime.
  ReadFiles::protect_from(target_);
  // Some file systems report a full disk only here.
  if (durability == Durability::kSynced && fdatasync(descriptor_) != 0 && errno != EINVAL) fail();
  if (temporary_.empty()) {
    temporary_ = name_beside(target_);
    const std::string self = fmt::format("/proc/self/fd/{}", descriptor_);
    if (linkat(AT_FDCWD, self.c_str(), AT_FDCWD, temporary_.c_str(), AT_SYMLINK_FOLLOW) != 0) fail();
  }
  if (rename(temporary_.c_str(), target_.c_str()) != 0) fail();
  temporary_.clear();
}

void write_file(const std::string& path, std::string_view bytes, Durability durability) {
  OutputFile file(path);
  file.write(bytes);
  file.commit(durability);
}

void write_fully(int descriptor, std::string_view bytes, std::string_view name) {
  while (!bytes.empty()) {
    const ssize_t count = ::write(descriptor, bytes.data(), bytes.size());
    if (count < 0 && errno != EINTR) refuse("{}: cannot write: {}", name, std::strerror(errno));
    if (count > 0) bytes.remove_prefix(static_cast<std::size_t>(count));
  }
}

void make_directory(const std::string& path) {
  std::error_code error;
  fs::create_directories(path, error);
  if (error) refuse("{}: cannot make this directory: {}", printable(path), error.message());
}

}  // namespace lpcheck
