#pragma once

#include <array>
#include <string>
#include <vector>

#include "frontends/binding/binder.hpp"
#include "lib/comparison/policy_pair.hpp"

namespace lpcheck {

/// A task that only one of them knows, or `task` if it is not null, holds for both. The trace may be null. It is an
/// InputError if their actions cannot be compared.
PolicyPair pair_policies(std::array<NetworkRequest, 2> policies, const Task* task, const Trace* trace);

}  // namespace lpcheck
