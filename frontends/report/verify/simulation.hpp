#pragma once

#include <memory>

#include "frontends/report/document.hpp"
#include "frontends/workflows/simulation.hpp"

namespace lpcheck {

/// The requirements of a simulated robot, which are refuted, observed or unknown.
Document document_of(const std::shared_ptr<const SimulationResult>& found);

}  // namespace lpcheck
