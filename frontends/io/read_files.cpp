#include "frontends/io/read_files.hpp"

#include <sys/stat.h>
#include <unistd.h>

#include <optional>

#include "lib/support/error.hpp"
#include "lib/support/text.hpp"

namespace lpcheck {
namespace {

thread_local ReadFiles* innermost_read_files = nullptr;

/// Nothing for a pipe or a device, which hold nothing to lose.
std::optional<std::pair<dev_t, ino_t>> file_identity(const std::string& path, int standard_stream) {
  struct stat status {};
  const bool exists = (path == "-" ? fstat(standard_stream, &status) : stat(path.c_str(), &status)) == 0;
  return exists && S_ISREG(status.st_mode) ? std::optional(std::pair(status.st_dev, status.st_ino)) : std::nullopt;
}

}  // namespace

ReadFiles::ReadFiles() : outer_(std::exchange(innermost_read_files, this)) {}

ReadFiles::~ReadFiles() { innermost_read_files = outer_; }

void ReadFiles::note(const std::string& path) {
  if (innermost_read_files == nullptr) return;
  if (const auto identity = file_identity(path, STDIN_FILENO)) innermost_read_files->names_.emplace(*identity, path);
}

std::vector<std::string> ReadFiles::paths() {
  std::vector<std::string> all;
  if (innermost_read_files == nullptr) return all;
  for (const auto& [identity, name] : innermost_read_files->names_) all.push_back(name);
  return all;
}

void ReadFiles::protect_from(const std::string& output) {
  if (innermost_read_files == nullptr) return;
  const auto identity = file_identity(output, STDOUT_FILENO);
  if (!identity || !innermost_read_files->names_.contains(*identity)) return;
  const std::string& input = innermost_read_files->names_.at(*identity);
  refuse("{}: the output would replace this input; choose another name",
         input == "-" ? printable(output) + ", which is standard input" : printable(input));
}

}  // namespace lpcheck
