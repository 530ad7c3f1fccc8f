#pragma once

#include <functional>
#include <span>
#include <string>
#include <vector>

#include "frontends/commands/declaration/options.hpp"
#include "frontends/formats/stored/config_file.hpp"

namespace lpcheck {

/// Sets the options that a TOML file names and the caller has not given; lists that may repeat are added to. Paths are
/// relative to the file. An unknown key is an InputError, since a misspelt gate would otherwise pass silently.
/// Gives the names of all options that the file has.
std::vector<std::string> apply_config(const std::string& path, Options& options);

/// Sets one option in that way, and tells whether it did.
bool apply_setting(const Setting& setting, const std::string& path, Option& option);

/// A message with each of these options' flags replaced by `spelling(name)`. Quoted text is the user's, and stays.
std::string with_flags_respelt(const std::string& message, std::span<const std::string> names,
                               const std::function<std::string(const std::string& name)>& spelling);

}  // namespace lpcheck
