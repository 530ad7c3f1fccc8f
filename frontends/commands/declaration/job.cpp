#include "frontends/commands/declaration/job.hpp"

#include <algorithm>
#include <filesystem>

#include "frontends/binding/environment.hpp"
#include "frontends/commands/declaration/config.hpp"
#include "frontends/commands/declaration/project.hpp"
#include "frontends/commands/declaration/project_files.hpp"
#include "frontends/io/read_files.hpp"
#include "lib/support/error.hpp"
#include "lib/support/parallel.hpp"
#include "lib/support/text.hpp"

namespace lpcheck {

void Job::add_common_options() {
  options_
      .add("config", "FILE.toml", config_,
           "Read options from a file, or none; those given here override it (default: any lpcheck.toml here)")
      .as(Option::Type::kPath);
  options_.add("threads", "N", threads_, "Use at most N threads; results do not depend on it (default: all cores)")
      .from_project();
}

void Job::settle_options(Option::Need least) {
  const bool is_named = config_.has_value();
  std::error_code ignored;
  // A library's caller may be anywhere, so only the command line looks for a project.
  const bool looks = !is_named && least == Option::Need::kOnCommandLine && description_.name != "init" &&
                     options_.find("config") != nullptr;
  if (looks && std::filesystem::exists(kProjectFile, ignored)) config_ = kProjectFile;
  if (config_ == "none") config_.reset();
  if (config_) {
    config_keys_ = is_project_file(*config_) ? apply_project(*config_, options_) : apply_config(*config_, options_);
    has_found_project_ = !is_named;
    if (has_found_project_) borrowed_filter_ = borrowed_filter(options_);
  }
  for (const Option& option : options_.all()) {
    if (!option.is_given && option.need >= least)
      refuse("{} is required{}", option.flag(),
             least == Option::Need::kOnCommandLine ? " (see lpcheck " + description_.name + " --help)" : "");
  }
}

bool Job::takes_standard_output() const {
  return std::ranges::any_of(options_.all(), [](const Option& option) {
    return option.type == Option::Type::kOutput && std::ranges::count(option.texts, "-") > 0;
  });
}

/// Refusing now spares the work. Files that only turn up later, such as external weights, are caught when they are.
void Job::protect_inputs(ReadFiles& files, const Console& console) const {
  if (config_) ReadFiles::note(*config_);
  std::vector<std::string> outputs;
  for (const Option& option : options_.all()) {
    if (option.names_an_input()) std::ranges::for_each(option.texts, ReadFiles::note);
    if (option.type != Option::Type::kOutput) continue;
    for (const std::string& path : option.texts) {
      files.claim(path, option.flag());
      outputs.push_back(path);
    }
  }
  if (!outputs.empty()) {
    for (const ProjectFile& file : project_files(config_, outputs)) files.keep(file.path, file.why);
  }
  if (console.print) files.claim_for_result();
  std::ranges::for_each(outputs, ReadFiles::protect_from);
  if (console.print) ReadFiles::protect_from("-");
}

JobResult Job::execute(const Console& console) {
  if (has_found_project_ && !config_keys_.empty() && console.note)
    console.note(fmt::format("From {}: {}", kProjectFile, join(config_keys_, ", ")));
  std::optional<ThreadLimit> limit;
  if (threads_) limit.emplace(*threads_);
  ReadFiles files(description_.works_in_place);
  protect_inputs(files, console);
  const AssumptionLog assumed;
  const SimulatorLog simulators;
  if (borrowed_filter_) AssumptionLog::note(*borrowed_filter_);
  JobResult result = run(console);
  conclude(result);
  if (result.page) {
    result.page->write(to_html(result));
    result.page->commit();
  }
  return result;
}

void Job::conclude(Document& document) const {
  document.rest_on(AssumptionLog::so_far());
  if (const std::optional<SimulatorVersion> simulator = SimulatorLog::so_far()) document.name_simulator(*simulator);
  for (const Option& option : options_.all()) {
    if (option.names_an_input() || option.type == Option::Type::kOutput)
      document.paths.insert(document.paths.end(), option.texts.begin(), option.texts.end());
  }
  std::ranges::copy(ReadFiles::paths(), std::back_inserter(document.paths));
  // A folder's path is the start of its files'.
  std::ranges::sort(document.paths, std::greater(), &std::string::size);
  const auto is_assumed = [&](const std::string& warning) {
    return std::ranges::count(document.assumptions, warning, &Assumption::message) > 0;
  };
  std::erase_if(document.warnings, is_assumed);
}

std::vector<std::string> JobResult::formats() const {
  std::vector<std::string> names = judges ? kVerdictFormats : std::vector<std::string>{"text", "json"};
  if (drawing) names.emplace_back("html");
  for (const auto& [name, printer] : other_formats) names.push_back(name);
  return names;
}

std::string JobResult::render(const std::string& format, bool colour) const {
  if (other_formats.contains(format)) return other_formats.at(format)();
  if (format == "json" && json) return to_json(*this);
  if (format == "junit") return to_junit(*this);
  if (format == "sarif") return to_sarif(*this);
  if (format == "markdown") return to_markdown(*this);
  return format == "html" ? to_html(*this) : to_text(*this, {.colour = colour});
}

JobResult judged(JobResult result, Status status, std::string subject, std::string verdict) {
  result.judges = true;
  result.status = status;
  result.subject = std::move(subject);
  result.verdict = std::move(verdict);
  return result;
}

std::string wrote_line(const std::optional<std::string>& path) {
  return path && path != "-" ? "Wrote " + printable(*path) + '\n' : "";
}

}  // namespace lpcheck
