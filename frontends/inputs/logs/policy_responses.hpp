#pragma once

#include <memory>
#include <vector>

#include "frontends/inputs/state_mapping.hpp"
#include "lib/trace/trace.hpp"

namespace lpcheck {

/// The rows at which a column has a value.
struct TracePart {
  std::string column;
  double value = 0;
};

/// The trace's tables with the columns z0, z1, ..., which are the policy's responses at each row's state, as `record`
/// would write them. A recurrent policy's memory follows each episode. The policy must outlive the tables.
/// A caller that will keep only a `part` may say so, and the responses elsewhere are then arbitrary.
std::vector<std::shared_ptr<Table>> with_responses(const Trace& trace, const PolicyFile& file,
                                                   const ObservationMap& map,
                                                   const std::optional<TracePart>& part = std::nullopt);

}  // namespace lpcheck
