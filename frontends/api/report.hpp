#pragma once

#include "frontends/api/check.hpp"
#include "lib/metrics/portrait.hpp"

namespace lpcheck {

struct ReportResult {
  CheckResult check;
  Portrait portrait;
};

/// A check with every measure, and the steps to draw. The request must have a trace.
ReportResult report(const ProgramFile& file, const CheckRequest& request);

}  // namespace lpcheck
