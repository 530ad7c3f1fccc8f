#pragma once

#include <memory>

#include "frontends/report/document.hpp"
#include "frontends/workflows/distill.hpp"

namespace lpcheck {

/// It judges only if there is a least return.
Document document_of(const std::shared_ptr<const DistillResult>& found);

}  // namespace lpcheck
