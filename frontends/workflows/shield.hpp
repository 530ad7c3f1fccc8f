#pragma once

#include "frontends/workflows/repair.hpp"

namespace lpcheck {

/// repair(), for a request that asks for a shield. It has a specification. The source may be null.
RepairResult repair_by_shield(const RepairRequest& request, const StepSource* source);

}  // namespace lpcheck
