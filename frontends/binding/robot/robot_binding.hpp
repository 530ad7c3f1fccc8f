#pragma once

#include <span>
#include <string>

#include "lib/logic/program_file.hpp"
#include "lib/policy/policy_file.hpp"
#include "lib/robot/plant.hpp"

namespace lpcheck {

/// The task of a file whose plant has a model, which is found beside it. It is an InputError if the policy, which may
/// be null, does not fit. The requirements are those of `requirements`, if that is not null, and otherwise the file's
/// own.
Task bind_robot(const ProgramFile& file, const PolicyFile* policy, const ProgramFile* requirements = nullptr);

/// The same for a policy that is known to fit, of which only the states that its rules name are needed.
RobotPlant compile_robot(const ProgramFile& file, const ProgramFile& requirements,
                         std::span<const std::string> named_states);

}  // namespace lpcheck
