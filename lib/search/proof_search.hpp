#pragma once

#include "lib/proof/obligation.hpp"

namespace lpcheck {

/// Finds a tree that the checker accepts. The search that decides claims clips boxes and hands facts down from box to
/// box, which a small checker could not follow; so this one only halves, and has the checker confirm each closure.
/// Nothing if the deadline passes, the tree grows past its limit, or a box is too narrow to halve.
std::optional<proof::Tree> find_proof(const Graph& graph, const proof::Obligation& obligation,
                                      const Deadline& deadline);

}  // namespace lpcheck
