#pragma once

#include <array>
#include <functional>
#include <map>
#include <string>

namespace lpcheck {

/// The folder that `run` fills. A list in it keeps the checksum of each file that `run` wrote, so that the next run
/// replaces those and nothing else.
class RunDirectory {
 public:
  /// In the order in which they are written.
  static constexpr std::array kFiles{"verify.json", "verify.html", "train.csv",    "program.lp",
                                     "test.csv",    "check.json",  "metrics.json", "report.html"};

  /// Makes the folder and removes an earlier run's files, results first, so that a run that fails leaves no old verdict
  /// beside new traces. It is an InputError, and nothing is changed, if one of those names is taken by another file.
  explicit RunDirectory(std::string directory);

  [[nodiscard]] std::string path(const std::string& name) const;
  /// Has one of the files written, whole or not at all, and enters it in the list.
  void write(const std::string& name, const std::function<void(const std::string& path)>& writer);
  void write_text(const std::string& name, const std::string& text);

 private:
  void read_list();
  void write_list() const;
  [[nodiscard]] bool holds_unlisted_run() const;

  std::string directory_;
  /// By name. An empty checksum stands for a file that was being written.
  std::map<std::string, std::string> checksums_;
};

}  // namespace lpcheck
