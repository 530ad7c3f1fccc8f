#pragma once

#include <dirent.h>

#include <array>
#include <functional>
#include <map>
#include <memory>
#include <set>
#include <string>

namespace lpcheck {

/// The folder that `run` fills. A list in it keeps the checksum of each file that `run` wrote, so that the next run
/// replaces those and nothing else. One run at a time has it.
class RunDirectory {
 public:
  static constexpr std::array kVerdictFiles{"verify.json", "verify.html", "check.json", "metrics.json", "report.html"};
  static constexpr std::array kOtherFiles{"train.csv", "program.lp", "test.csv"};

  /// Makes the folder and removes an earlier run's verdicts, so that a run that fails leaves none behind. It is an
  /// InputError, and nothing is changed, if another run has the folder or another file has one of those names.
  explicit RunDirectory(std::string directory);

  [[nodiscard]] std::string path(const std::string& name) const;
  /// Has one of the files written, whole or not at all, and enters it in the list.
  void write(const std::string& name, const std::function<void(const std::string& path)>& writer);
  void write_text(const std::string& name, const std::string& text);
  /// Removes what an earlier run wrote and this one did not.
  void remove_leftovers();

 private:
  void lock();
  void read_list();
  void write_list() const;
  void require_ours(const std::string& name) const;
  void remove(const std::string& name);

  std::string directory_;
  /// Holds the lock, which the system gives up however the process ends.
  std::unique_ptr<DIR, int (*)(DIR*)> handle_{nullptr, closedir};
  /// By name. An empty checksum stands for a file that was being written.
  std::map<std::string, std::string> checksums_;
  std::set<std::string> written_;
};

}  // namespace lpcheck
