#pragma once

#include <memory>
#include <vector>

#include "frontends/binding/trace_source.hpp"
#include "lib/model/bound_policy.hpp"

namespace lpcheck {

/// The trace's tables with the columns z0, z1, ..., which are the policy's responses at each row's state, as `record`
/// would write them. A recurrent policy's memory follows each episode.
/// A caller that will keep only a `part` may say so, and the responses elsewhere are then arbitrary.
std::vector<std::shared_ptr<Table>> with_responses(const Trace& trace, const BoundPolicy& policy,
                                                   const std::optional<TracePart>& part = std::nullopt);

}  // namespace lpcheck
