#pragma once

#include <memory>
#include <optional>
#include <string>

#include "frontends/workflows/pipeline.hpp"

namespace lpcheck {

/// That of `report`, which is `rules`, with that of any `requirements` taken in.
Document run_document(const std::shared_ptr<const PipelineResult>& found, const Document& rules,
                      const std::optional<Document>& requirements, const std::string& wrote);

}  // namespace lpcheck
