#pragma once

#include "frontends/formats/stored/policy_file.hpp"
#include "frontends/formats/stored/program_file.hpp"

namespace lpcheck {

bool has_policy_block(const Program& program);

/// The program's `policy` block as a policy that every command can run. Its graph has the nearest doubles to the
/// numbers written, and its one neuron is the position of the rule that acts. `meta task` names its environment. It is
/// an InputError if there is no such block.
PolicyFile policy_of(const ProgramFile& file);

}  // namespace lpcheck
