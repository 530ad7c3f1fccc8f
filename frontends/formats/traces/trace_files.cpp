#include "frontends/formats/traces/trace_files.hpp"

#include <glob.h>

#include <filesystem>
#include <set>

#include "frontends/formats/traces/episode_columns.hpp"
#include "frontends/formats/traces/held_values.hpp"
#include "frontends/formats/traces/numpy/npz_table.hpp"
#include "frontends/formats/traces/python/python_table.hpp"
#include "frontends/formats/traces/text_table.hpp"
#include "lib/support/error.hpp"
#include "lib/support/text.hpp"

namespace lpcheck {
namespace {

std::vector<std::string> files_matching(const std::string& pattern) {
  std::error_code error;
  if (pattern.find_first_of("*?[") == std::string::npos || std::filesystem::exists(pattern, error)) return {pattern};
  glob_t found{};
  const int status = glob(pattern.c_str(), 0, nullptr, &found);
  std::vector<std::string> paths;
  if (status == 0) paths.assign(found.gl_pathv, found.gl_pathv + found.gl_pathc);
  globfree(&found);
  if (paths.empty()) refuse("{}: no file matches this pattern", printable(pattern));
  return paths;
}

std::shared_ptr<Table> open_table(const std::string& path, Passes passes, const TraceFiles& options) {
  if (const PythonFormat* format = python_format_of_folder(path)) return open_python_table(path, *format, options);
  InputFile file(path);
  // A live pipe may have sent no more than a short line.
  const std::string start = file.peek(file.is_plain_file() ? 16 : 4);
  if (const PythonFormat* format = python_format_of_file(start)) {
    if (!file.is_plain_file()) refuse("{}: this is {}, which cannot be read from a pipe", file.name(), format->name);
    return open_python_table(path, *format, options);
  }
  if (start.starts_with("MATLAB 5.0 MAT-file"))
    refuse("{}: this is MATLAB's older format; save it with -v7.3, which is HDF5", file.name());
  const bool is_archive =
      start.starts_with("\x93NUM") || start.starts_with("PK\x03\x04") || start.starts_with("PK\x05\x06");
  std::function<InputFile()> reopen;
  if (file.is_plain_file()) {
    reopen = [path] { return InputFile(path); };
  } else if (is_archive || passes == Passes::kSeveral) {
    file.make_rereadable();
    reopen = [file] { return file; };
  }
  if (is_archive) return open_npz_table(reopen, options);
  std::function<ByteStream()> restart;
  if (reopen) restart = [reopen] { return reopen().bytes(); };
  return open_text_table(file.bytes(), restart, file.name(),
                         {options.decimal_mark, passes == Passes::kLive && !reopen, options.names_episodes()});
}

}  // namespace

std::vector<std::string> TraceFiles::expanded() const {
  std::vector<std::string> files;
  std::set<std::filesystem::path> seen;
  for (const std::string& pattern : paths) {
    for (const std::string& file : files_matching(pattern)) {
      std::error_code error;
      const std::filesystem::path real = std::filesystem::canonical(file, error);
      if (!seen.insert(error ? std::filesystem::path(file) : real).second) {
        refuse("{}: this file is named twice, which would count its steps twice", printable(file));
      }
      files.push_back(file);
    }
  }
  return files;
}

Trace TraceFiles::open(Passes passes) const {
  std::vector<std::shared_ptr<Table>> tables;
  for (const std::string& path : expanded()) tables.push_back(open_table(path, passes, *this));
  return trace_of(std::move(tables));
}

Trace TraceFiles::trace_of(std::vector<std::shared_ptr<Table>> tables) const {
  using enum TraceAssurances::LastEpisode;
  if (last_episode && last_episode != "whole" && last_episode != "cut")
    refuse("--last-episode is whole or cut, not {}", quote(*last_episode));
  if (max_dropped_share && !(*max_dropped_share >= 0 && *max_dropped_share <= 1))
    refuse("--max-dropped-share is a share, from 0 to 1");
  for (std::shared_ptr<Table>& table : tables) {
    if (!is_applied) table = with_episodes(table, *this);
    if (!is_applied && hold) table = with_held_values(table, *hold, max_age);
    if (tables.size() > 1) table = as_own_episode(table);
  }
  const TraceAssurances::LastEpisode last = last_episode == "cut" ? kCut : kWhole;
  return Trace(std::move(tables), drop_missing, {max_dropped_share, last_episode ? last : kUnknown, names_episodes()});
}

}  // namespace lpcheck
