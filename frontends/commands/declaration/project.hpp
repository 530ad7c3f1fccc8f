#pragma once

#include <optional>
#include <string>
#include <vector>

#include "frontends/commands/declaration/options.hpp"

/// A project's file holds the options of `run`. An option of another command says for itself whether one of those
/// supplies it.
namespace lpcheck {

inline const std::string kProjectFile = "lpcheck.toml";

bool is_project_file(const std::string& path);

/// Sets the options that a project supplies and the caller has not given, and gives their keys. A key that `run` lacks
/// is an InputError.
std::vector<std::string> apply_project(const std::string& path, Options& options);
/// Set if the project in the working folder has lent its filter to another log than its own.
std::optional<Assumption> borrowed_filter(Options& options);

// When an option takes a project's key.

bool has_policy(const Options& options);
bool has_trace(const Options& options);
bool has_policy_and_trace(const Options& options);
/// A task gives the states and the observation itself.
bool has_policy_without_task(const Options& options);
bool caller_gave_no_task(const Options& options);
/// Whether there is a policy, and no source of steps for it yet.
bool lacks_steps(const Options& options);
// A flag that chooses one way to fit rules overrides the keys of the others.
bool may_fit_trees(const Options& options);
bool may_calibrate(const Options& options);
bool may_calibrate_for_conflicts(const Options& options);

}  // namespace lpcheck
