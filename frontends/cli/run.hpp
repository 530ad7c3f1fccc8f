#pragma once

#include <span>
#include <string>

namespace lpcheck::cli {

/// The `lpcheck` command, given its arguments without its own name. Gives the exit code.
int run(std::span<const std::string> arguments);

}  // namespace lpcheck::cli
