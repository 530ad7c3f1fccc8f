#pragma once

#include <string>

#include "frontends/report/document.hpp"
#include "frontends/workflows/report.hpp"

namespace lpcheck {

/// That of its check, with a page, the ranking of the neurons and the binding of any network.
Document document_of(const std::shared_ptr<const ReportResult>& found);

}  // namespace lpcheck
