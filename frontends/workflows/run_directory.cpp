#include "frontends/workflows/run_directory.hpp"

#include <sys/file.h>

#include <algorithm>
#include <filesystem>
#include <fstream>
#include <nlohmann/json.hpp>

#include "frontends/io/checksum.hpp"
#include "frontends/io/output_file.hpp"
#include "frontends/io/read_files.hpp"
#include "lib/support/error.hpp"
#include "lib/support/text.hpp"

namespace lpcheck {
namespace {

constexpr const char* kListName = ".lpcheck-run";

}  // namespace

RunDirectory::RunDirectory(std::string directory) : directory_(std::move(directory)) {
  make_directory(directory_);
  lock();
  read_list();
  for (const char* name : kVerdictFiles) require_ours(name);
  for (const char* name : kOtherFiles) require_ours(name);
  for (const char* name : kVerdictFiles) remove(name);
}

void RunDirectory::lock() {
  handle_.reset(opendir(directory_.c_str()));
  if (!handle_) refuse("{}: cannot open: {}", printable(directory_), std::generic_category().message(errno));
  // A file system without locks is no reason to stop.
  if (flock(dirfd(handle_.get()), LOCK_EX | LOCK_NB) != 0 && errno == EWOULDBLOCK)
    refuse("{}: another run is writing to this folder; wait for it, or choose another with --output",
           printable(directory_));
}

void RunDirectory::require_ours(const std::string& name) const {
  namespace fs = std::filesystem;
  ReadFiles::protect_from(path(name));
  const fs::file_status status = fs::symlink_status(path(name));
  if (!fs::exists(status)) return;
  const auto listed = checksums_.find(name);
  if (fs::is_regular_file(status) && listed != checksums_.end() &&
      (listed->second.empty() || listed->second == checksum_of(path(name))))
    return;
  refuse("{}: run would replace this file, which {}; move it, or choose another folder with --output",
         printable(path(name)), listed == checksums_.end() ? "it did not write" : "has changed since it wrote it");
}

void RunDirectory::remove(const std::string& name) {
  std::filesystem::remove(path(name));
  if (checksums_.erase(name) > 0) write_list();
}

void RunDirectory::remove_leftovers() {
  for (const char* name : kOtherFiles) {
    if (!written_.contains(name)) remove(name);
  }
}

std::string RunDirectory::path(const std::string& name) const {
  return directory_ + (directory_.ends_with('/') ? "" : "/") + name;
}

void RunDirectory::write(const std::string& name, const std::function<void(const std::string& path)>& writer) {
  // If the process is killed just after the file appears, the list must already know it.
  checksums_[name] = "";
  write_list();
  try {
    writer(path(name));
  } catch (...) {
    // An earlier run's file is still there, if there was one.
    checksums_.erase(name);
    if (std::filesystem::exists(path(name))) checksums_[name] = checksum_of(path(name));
    write_list();
    throw;
  }
  written_.insert(name);
  checksums_[name] = checksum_of(path(name));
  write_list();
}

void RunDirectory::write_text(const std::string& name, const std::string& text) {
  write(name, [&](const std::string& path) { write_file(path, text); });
}

void RunDirectory::read_list() {
  const nlohmann::json list = nlohmann::json::parse(std::ifstream(path(kListName)), nullptr, false);
  if (!list.is_object()) return;
  for (const auto& [name, checksum] : list.items()) {
    if (checksum.is_string()) checksums_[name] = checksum;
  }
}

void RunDirectory::write_list() const {
  write_file(path(kListName), nlohmann::json(checksums_).dump(2) + '\n', Durability::kLazy);
}

}  // namespace lpcheck
