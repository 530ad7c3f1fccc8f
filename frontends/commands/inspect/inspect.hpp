#pragma once

#include <nlohmann/json.hpp>
#include <string>
#include <vector>

#include "frontends/commands/declaration/job.hpp"
#include "frontends/formats/stored/specification_file.hpp"
#include "frontends/report/json.hpp"

namespace lpcheck {

/// What one kind of file has to say of itself.
struct Inspection {
  std::string kind;
  std::string text;
  /// Its own keys.
  Json json;
  /// Commands to run next.
  std::vector<std::string> next;
  std::vector<std::string> warnings;
};

/// `argument` stands for the file in the commands to run next.
Inspection inspect_log(const TraceSource& source, const std::string& argument, bool verbose);
Inspection inspect_policy(const PolicyFile& file, const std::string& argument);
Inspection inspect_program(const ProgramFile& file, const std::string& argument);
Inspection inspect_trees(const std::string& path, const std::string& argument);
Inspection inspect_property(const VnnLibFile& file, const std::string& argument);

}  // namespace lpcheck
