#pragma once

#include <optional>
#include <string>
#include <vector>

#include "frontends/jobs/declaration/options.hpp"

/// A project's file holds the options of `run`. Other commands borrow those that mean the same to them.
namespace lpcheck {

inline const std::string kProjectFile = "lpcheck.toml";

bool is_project_file(const std::string& path);
/// Whether the option says how a policy is bound, how a log is read, or what must hold of a check.
bool is_binding_option(const std::string& name);
bool is_reading_option(const std::string& name);
bool is_gate_option(const std::string& name);

/// Sets the options that the command borrows and the caller has not given, and gives their keys. A key that `run` lacks
/// is an InputError.
std::vector<std::string> apply_project(const std::string& path, const std::string& command, Options& options);
/// Set if the project in the working folder has lent its filter to another log than its own.
std::optional<Assumption> borrowed_filter(const std::string& command, Options& options);

}  // namespace lpcheck
