#include "frontends/jobs/declaration/job.hpp"

#include <algorithm>

#include "frontends/io/read_files.hpp"
#include "frontends/jobs/declaration/config.hpp"
#include "lib/support/error.hpp"
#include "lib/support/parallel.hpp"
#include "lib/support/text.hpp"

namespace lpcheck {

void Job::add_common_options() {
  options_.add("config", "FILE.toml", config_, "Read options from a file; those given here override it")
      .as(Option::Type::kPath);
  options_.add("threads", "N", threads_, "Use at most N threads; results do not depend on it (default: all cores)");
}

void Job::settle_options(Option::Need least) {
  if (config_) config_keys_ = apply_config(*config_, options_);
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
void Job::protect_inputs(const Console& console) const {
  for (const Option& option : options_.all()) {
    if (option.names_an_input()) std::ranges::for_each(option.texts, ReadFiles::note);
  }
  for (const Option& option : options_.all()) {
    if (option.type == Option::Type::kOutput) std::ranges::for_each(option.texts, ReadFiles::protect_from);
  }
  if (console.print) ReadFiles::protect_from("-");
}

JobResult Job::execute(const Console& console) {
  std::optional<ThreadLimit> limit;
  if (threads_) limit.emplace(*threads_);
  std::optional<ReadFiles> inputs;
  if (!description_.works_in_place) {
    inputs.emplace();
    protect_inputs(console);
  }
  return run(console);
}

std::string wrote_line(const std::optional<std::string>& path) {
  return path && path != "-" ? "Wrote " + printable(*path) + '\n' : "";
}

}  // namespace lpcheck
