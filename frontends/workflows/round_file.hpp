#pragma once

#include <string>

namespace lpcheck {

/// Where a job that learns in rounds saves its best so far. That is the output itself, unless a file is there already:
/// only a result that passes may replace one, so until then it is `NAME.unproved.EXT`.
class RoundFile {
 public:
  /// It is an InputError if the file cannot be written, which is better found before the work.
  explicit RoundFile(const std::string& output);

  [[nodiscard]] const std::string& path() const { return path_; }
  /// Gives the file the output's name.
  void promote();
  /// Says that the output was left alone; empty if it was not.
  [[nodiscard]] std::string note() const;

 private:
  std::string output_;
  std::string path_;
};

}  // namespace lpcheck
