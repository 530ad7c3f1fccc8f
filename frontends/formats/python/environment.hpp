#pragma once

#include <string>

#include "lib/env/environment.hpp"

namespace lpcheck {

/// A Gymnasium id, or `MODULE:FUNCTION` for a function that makes an environment. Each environment that is in use at
/// once has a Python process of its own, so episodes run side by side.
Task python_task(const std::string& name);

}  // namespace lpcheck
