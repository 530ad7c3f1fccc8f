#pragma once

#include <string>

#include "lib/metrics/gates.hpp"

namespace lpcheck {

/// Reads gates from TOML. An unknown key is an InputError, since a misspelt gate would otherwise pass silently.
GateSettings load_gate_settings(const std::string& path);

/// Reads the JSON that `check --trace` or `metrics` printed.
Baseline load_baseline(const std::string& path);

}  // namespace lpcheck
