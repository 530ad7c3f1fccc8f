#include "frontends/commands/declaration/project_files.hpp"

#include <fmt/format.h>

#include <filesystem>
#include <set>

#include "frontends/commands/declaration/project.hpp"
#include "frontends/commands/declaration/project_job.hpp"
#include "frontends/formats/stored/config_file.hpp"
#include "frontends/formats/traces/trace_files.hpp"
#include "frontends/io/read_files.hpp"
#include "lib/support/error.hpp"
#include "lib/support/text.hpp"

namespace lpcheck {
namespace {

/// A faulty configuration, or a glob without files, is for the command that uses it to report.
template <typename Read>
auto unless_refused(const Read& read) -> decltype(read()) {
  try {
    return read();
  } catch (const InputError&) {
    return {};
  }
}

void add_named_inputs(const std::filesystem::path& config, std::vector<ProjectFile>& files) {
  const std::unique_ptr<Job> run = project_keys();
  for (const Setting& setting : unless_refused([&] { return load_config(config); })) {
    const Option* option = run->options().find(setting.name);
    if (option == nullptr || (!option->names_an_input() && option->type != Option::Type::kEnvironment)) continue;
    const std::string why = fmt::format("{}:{} names under {}", printable(std::filesystem::proximate(config).string()),
                                        setting.line, printable(setting.key));
    for (const Setting::Value& value : setting.values) {
      if (value.text.empty()) continue;
      const TraceFiles pattern{.paths = {config.parent_path() / value.text}};
      for (const std::string& path : unless_refused([&] { return pattern.expanded(); })) files.push_back({path, why});
    }
  }
}

}  // namespace

std::vector<ProjectFile> project_files(const std::optional<std::string>& config,
                                       const std::vector<std::string>& outputs) {
  namespace fs = std::filesystem;
  std::set<fs::path> configs{kProjectFile};
  if (config) configs.insert(*config);
  for (const std::string& output : outputs) {
    for (fs::path place = written_path(output); place.has_relative_path(); place = place.parent_path())
      configs.insert(place / kProjectFile);
  }
  // The command does not use what is read here, so it is noted apart from the command's inputs.
  const ReadFiles apart;
  std::vector<ProjectFile> files;
  for (const fs::path& each : configs) {
    std::error_code ignored;
    if (!fs::is_regular_file(each, ignored)) continue;
    files.push_back({each, "holds a project's settings"});
    add_named_inputs(each, files);
  }
  return files;
}

}  // namespace lpcheck
