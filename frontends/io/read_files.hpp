#pragma once

#include <sys/types.h>

#include <map>
#include <optional>
#include <string>
#include <utility>
#include <variant>
#include <vector>

namespace lpcheck {

/// While this object exists, the files that this thread opens are noted, and no output may replace one of them, a file
/// that is kept, or another output. Files are told apart by device and inode, so another path, a link or a redirection
/// to the same file is caught too.
class ReadFiles {
 public:
  /// Work in place may replace what it has read, but nothing else.
  explicit ReadFiles(bool works_in_place = false);
  ~ReadFiles();
  ReadFiles(const ReadFiles&) = delete;
  ReadFiles& operator=(const ReadFiles&) = delete;

  /// Protects a file that may never be read, or all the files in a folder. `why` finishes "this file, which ...".
  void keep(const std::string& path, std::string why);
  /// Reserves a path for the output that `writer` names, and throws an InputError if another has it.
  void claim(const std::string& output, const std::string& writer);
  /// Says that the result will be printed, so a file that standard output leads to must stay.
  void claim_for_result();

  /// InputFile calls this itself. It is also for files that a library opens, or that will be opened later.
  /// `-` is standard input.
  static void note(const std::string& path);
  /// Throws an InputError if writing there would change a protected file. `-` is standard output.
  static void protect_from(const std::string& output);
  /// Those of the noted files, as they were given.
  [[nodiscard]] static std::vector<std::string> paths();

 private:
  using Identity = std::pair<dev_t, ino_t>;

  /// Each file's name, as the user gave it.
  std::map<Identity, std::string> names_;
  std::map<Identity, std::string> kept_;
  /// A file that is not there yet is known by its resolved path.
  std::map<std::variant<Identity, std::string>, std::string> writers_;
  std::optional<Identity> result_;
  bool works_in_place_;
  ReadFiles* outer_;
};

bool is_standard_output(const std::string& path);
/// The absolute path at which writing would leave a file, past every link, even one whose target is not there yet.
/// Empty if there is none.
std::string written_path(const std::string& path);

}  // namespace lpcheck
