#pragma once

#include <memory>
#include <optional>
#include <string>

#include "frontends/report/document.hpp"
#include "frontends/workflows/pipeline.hpp"

namespace lpcheck {

/// The parts of a run, of which only that of the rules is always there.
struct RunParts {
  std::optional<Document> accepted;
  /// That of `report`.
  Document rules;
  std::optional<Document> requirements;
};

Document run_document(const std::shared_ptr<const PipelineResult>& found, const RunParts& parts,
                      const std::string& wrote);

}  // namespace lpcheck
