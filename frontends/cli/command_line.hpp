#pragma once

#include <memory>
#include <span>
#include <string>
#include <vector>

#include "frontends/commands/declaration/job.hpp"

namespace lpcheck::cli {

using Jobs = std::vector<std::unique_ptr<Job>>;

/// As `-o` and `--output`. None for a positional argument.
std::vector<std::string> flags_of(const Option& option);

/// Assigns the arguments to the options of the job that they name, and gives that job. If they only ask for help or the
/// version, it prints that and gives null.
Job* parse_command_line(std::span<const std::string> arguments, const Jobs& jobs);

}  // namespace lpcheck::cli
