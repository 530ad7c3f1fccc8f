#pragma once

#include <string>

#include "frontends/jobs/report/report.hpp"

namespace lpcheck {

/// One self-contained page, which loads nothing from anywhere.
std::string to_html(const ReportResult& result);

}  // namespace lpcheck
