#pragma once

#include <set>

#include "lib/network/graph.hpp"

namespace lpcheck {

/// Puts ReLU, clamp, abs and SiLU in place of their spellings in simpler operators, which bound less tightly. Readers
/// call it once: `.policy` formats 1 and 2 have no other way to write them, and exporters write SiLU as x·sigmoid(x).
///
/// Every node keeps its number and its value. Nothing is fused across a node of `observed`, since holding one of its
/// elements at a value must still reach the nodes after it.
void fuse_activations(Graph& graph, const std::set<NodeId>& observed);

}  // namespace lpcheck
