#include "frontends/io/read_files.hpp"

#include <sys/stat.h>
#include <unistd.h>

#include <filesystem>

#include "lib/support/error.hpp"
#include "lib/support/text.hpp"

namespace lpcheck {
namespace {

thread_local ReadFiles* innermost_read_files = nullptr;

struct FileStatus {
  std::pair<dev_t, ino_t> identity;
  mode_t mode;
};

std::optional<FileStatus> status_of(const std::string& path, int standard_stream) {
  struct stat status {};
  if ((path == "-" ? fstat(standard_stream, &status) : stat(path.c_str(), &status)) != 0) return std::nullopt;
  return FileStatus{{status.st_dev, status.st_ino}, status.st_mode};
}

/// Nothing for a pipe or a device, which hold nothing to lose.
std::optional<std::pair<dev_t, ino_t>> file_identity(const std::string& path, int standard_stream) {
  const std::optional<FileStatus> status = status_of(path, standard_stream);
  return status && S_ISREG(status->mode) ? std::optional(status->identity) : std::nullopt;
}

}  // namespace

ReadFiles::ReadFiles(bool works_in_place)
    : works_in_place_(works_in_place), outer_(std::exchange(innermost_read_files, this)) {}

ReadFiles::~ReadFiles() { innermost_read_files = outer_; }

void ReadFiles::keep(const std::string& path, std::string why) {
  if (const auto status = status_of(path, STDIN_FILENO)) kept_.emplace(status->identity, std::move(why));
}

void ReadFiles::claim(const std::string& output, const std::string& writer) {
  const bool is_printed = is_standard_output(output);
  const std::optional<FileStatus> status = status_of(is_printed ? "-" : output, STDOUT_FILENO);
  // Any number of outputs can go to /dev/null.
  if (status && S_ISCHR(status->mode) && !is_printed) return;
  const auto [claimed, is_new] =
      status ? writers_.emplace(status->identity, writer) : writers_.emplace(written_path(output), writer);
  if (!is_new) {
    refuse("{}: {} and {} both name this file, so one output would be lost; choose another name for one of them",
           is_printed ? "standard output" : printable(output), claimed->second, writer);
  }
}

void ReadFiles::claim_for_result() { result_ = file_identity("-", STDOUT_FILENO); }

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
  const auto identity = file_identity(output, STDOUT_FILENO);
  if (innermost_read_files == nullptr || !identity) return;
  const ReadFiles& files = *innermost_read_files;
  if (!files.works_in_place_ && files.names_.contains(*identity)) {
    const std::string& input = files.names_.at(*identity);
    refuse("{}: the output would replace this input; choose another name",
           input == "-" ? printable(output) + ", which is standard input" : printable(input));
  }
  // The shell has emptied such a file by now, as it does to renew a baseline, so refusing would only lose more.
  if (is_standard_output(output)) return;
  if (identity == files.result_) {
    refuse("{}: standard output leads to this file too, so the printed result would be lost; choose another name",
           printable(output));
  }
  for (std::filesystem::path place = written_path(output); place.has_relative_path(); place = place.parent_path()) {
    const std::optional<FileStatus> status = status_of(place, STDOUT_FILENO);
    if (!status || !files.kept_.contains(status->identity)) continue;
    refuse("{}: the output would replace this file, which {}; choose another name, or remove the file first",
           printable(output), files.kept_.at(status->identity));
  }
}

bool is_standard_output(const std::string& path) { return path == "-" || path == "/dev/stdout"; }

std::string written_path(const std::string& path) {
  namespace fs = std::filesystem;
  constexpr int kMostLinks = 40;  // as in Linux
  std::error_code error;
  fs::path place = fs::absolute(path, error);
  for (int links = 0; links < kMostLinks && fs::is_symlink(place, error); ++links)
    place = place.parent_path() / fs::read_symlink(place, error);
  return fs::weakly_canonical(place, error).string();
}

}  // namespace lpcheck
