#pragma once

#include <memory>
#include <string>
#include <vector>

#include "frontends/commands/declaration/job.hpp"

namespace lpcheck {

/// A fresh one of each, in the order in which the help lists those that are in no group.
std::vector<std::unique_ptr<Job>> all_jobs();
/// A fresh one. An unknown name is an InputError.
std::unique_ptr<Job> make_job(const std::string& name);

}  // namespace lpcheck
