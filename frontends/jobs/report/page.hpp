#pragma once

#include <string>

#include "frontends/jobs/declaration/job.hpp"
#include "frontends/jobs/report/report.hpp"

namespace lpcheck {

std::string to_html(const ReportResult& result);
/// That of its check, with the ranking of the neurons and the binding of any network.
std::string json_text(const ReportResult& result);
/// In every format of `check`, and as `html`.
JobResult report_result(const std::shared_ptr<const ReportResult>& found, const Console& console);

}  // namespace lpcheck
