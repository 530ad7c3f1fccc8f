#include "frontends/jobs/run/run_directory.hpp"

#include <zlib.h>

#include <algorithm>
#include <filesystem>
#include <fstream>
#include <nlohmann/json.hpp>

#include "frontends/io/output_file.hpp"
#include "frontends/io/read_files.hpp"
#include "lib/support/error.hpp"
#include "lib/support/text.hpp"

namespace lpcheck {
namespace {

constexpr const char* kListName = ".lpcheck-run";

std::string checksum_of(const std::string& path) {
  std::ifstream file(path, std::ios::binary);
  std::vector<char> block(std::size_t{1} << 16U);
  uLong sum = crc32(0, nullptr, 0);
  std::streamsize size = 0;
  while (file.read(block.data(), std::ssize(block)), file.gcount() > 0) {
    sum = crc32(sum, reinterpret_cast<const Bytef*>(block.data()), static_cast<uInt>(file.gcount()));
    size += file.gcount();
  }
  return fmt::format("{}:{:08x}", size, sum);
}

}  // namespace

RunDirectory::RunDirectory(std::string directory) : directory_(std::move(directory)) {
  namespace fs = std::filesystem;
  make_directory(directory_);
  read_list();
  const bool is_unlisted_run = checksums_.empty() && holds_unlisted_run();
  for (const std::string name : kFiles) {
    ReadFiles::protect_from(path(name));
    const fs::file_status status = fs::symlink_status(path(name));
    if (!fs::exists(status)) continue;
    const auto listed = checksums_.find(name);
    const bool is_ours = fs::is_regular_file(status) &&
                         (is_unlisted_run || (listed != checksums_.end() &&
                                              (listed->second.empty() || listed->second == checksum_of(path(name)))));
    if (!is_ours) {
      refuse("{}: run would replace this file, which {}; move it, or choose another folder with --output",
             printable(path(name)), listed == checksums_.end() ? "it did not write" : "has changed since it wrote it");
    }
  }
  std::for_each(kFiles.rbegin(), kFiles.rend(), [&](const char* name) { fs::remove(path(name)); });
  checksums_.clear();
  write_list();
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
    checksums_.erase(name);
    write_list();
    throw;
  }
  checksums_[name] = checksum_of(path(name));
  write_list();
}

void RunDirectory::write_text(const std::string& name, const std::string& text) {
  write(name, [&](const std::string& path) { write_file(path, text); });
}

void RunDirectory::read_list() {
  const nlohmann::json list = nlohmann::json::parse(std::ifstream(path(kListName)), nullptr, false);
  for (const char* name : kFiles) {
    if (list.contains(name) && list[name].is_string()) checksums_[name] = list[name];
  }
}

void RunDirectory::write_list() const {
  write_file(path(kListName), nlohmann::json(checksums_).dump(2) + '\n', Durability::kLazy);
}

/// Version 0.1 kept no list. Its folder has all the files but those of requirements, none changed after a later one was
/// written, and a check of that program on that trace.
bool RunDirectory::holds_unlisted_run() const {
  std::vector<std::filesystem::file_time_type> times;
  for (const std::string name : kFiles) {
    if (name.starts_with("verify")) {
      if (std::filesystem::exists(path(name))) return false;
      continue;
    }
    if (!std::filesystem::is_regular_file(path(name))) return false;
    times.push_back(std::filesystem::last_write_time(path(name)));
  }
  const nlohmann::json check = nlohmann::json::parse(std::ifstream(path("check.json")), nullptr, false);
  const auto names = [&](const char* pointer, std::string_view file) {
    const nlohmann::json::json_pointer at(pointer);
    return check.contains(at) && check[at].is_string() && check[at].get<std::string>().ends_with(file);
  };
  return std::ranges::is_sorted(times) && names("/program", "/program.lp") && names("/trace/name", "/test.csv");
}

}  // namespace lpcheck
