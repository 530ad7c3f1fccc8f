#pragma once

#include <optional>
#include <string>
#include <vector>

namespace lpcheck {

/// A file or folder that no output may replace, whether or not the command reads it.
struct ProjectFile {
  std::string path;
  /// As `lpcheck.toml:3 names under trace`.
  std::string why;
};

/// The configuration files that bear on a command, and the inputs that they name. Those are `config`, the project of
/// the working folder, and any project that an output lies within.
std::vector<ProjectFile> project_files(const std::optional<std::string>& config,
                                       const std::vector<std::string>& outputs);

}  // namespace lpcheck
