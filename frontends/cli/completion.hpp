#pragma once

#include <memory>

#include "frontends/cli/command_line.hpp"

namespace lpcheck::cli {

/// The command that prints a script for a shell. It describes all the jobs, so they must outlive it.
std::unique_ptr<Job> completion_job(const Jobs& jobs);

}  // namespace lpcheck::cli
