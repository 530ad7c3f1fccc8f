#pragma once

#include <memory>

#include "frontends/jobs/declaration/job.hpp"
#include "frontends/jobs/run/pipeline.hpp"

namespace lpcheck {

/// In every format of `report`. With requirements, each has both results, and the worse status.
JobResult run_result(const std::shared_ptr<const PipelineResult>& found, const std::string& wrote,
                     const Console& console);

}  // namespace lpcheck
