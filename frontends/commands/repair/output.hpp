#pragma once

#include <memory>

#include "frontends/report/document.hpp"
#include "frontends/workflows/repair.hpp"

namespace lpcheck {

Document document_of(const std::shared_ptr<const RepairResult>& found);

}  // namespace lpcheck
