#pragma once

#include <string>
#include <vector>

#include "frontends/cli/command_line.hpp"

namespace lpcheck::cli {

/// The commands in their groups.
std::string general_help(const Jobs& jobs);
/// The names of the few options that a command's help shows first.
std::vector<std::string> usual_options(const Job& job);

}  // namespace lpcheck::cli
