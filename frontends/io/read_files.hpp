#pragma once

#include <sys/types.h>

#include <map>
#include <string>
#include <utility>
#include <vector>

namespace lpcheck {

/// While this object exists, the files that this thread opens are noted, and no output may replace one of them. Files
/// are told apart by device and inode, so another path, a link or a redirection to the same file is caught too.
class ReadFiles {
 public:
  ReadFiles();
  ~ReadFiles();
  ReadFiles(const ReadFiles&) = delete;
  ReadFiles& operator=(const ReadFiles&) = delete;

  /// InputFile calls this itself. It is also for files that a library opens, or that will be opened later.
  /// `-` is standard input.
  static void note(const std::string& path);
  /// Throws an InputError if writing there would change a noted file. `-` is standard output.
  static void protect_from(const std::string& output);
  /// Those of the noted files, as they were given.
  [[nodiscard]] static std::vector<std::string> paths();

 private:
  /// Each file's name, as the user gave it.
  std::map<std::pair<dev_t, ino_t>, std::string> names_;
  ReadFiles* outer_;
};

}  // namespace lpcheck
