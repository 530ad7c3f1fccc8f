#pragma once

#include <string>

#include "lib/env/physics.hpp"
#include "lib/policy/policy_file.hpp"

namespace lpcheck {

/// A first file for a robot, from its model and its policy. What the policy's metadata does not say is a guess, which
/// the file marks and keeps open as an assumption. `model_path` is as the file is to name it.
std::string robot_text(const std::string& model_path, const PhysicsModel& model, const PolicyFile& policy);

}  // namespace lpcheck
