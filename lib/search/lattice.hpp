#pragma once

#include <optional>

#include "lib/search/cases.hpp"

namespace lpcheck {

struct RewrittenCases {
  Graph graph;
  Cases cases;
};

/// The same cases over the same inputs, with minima and maxima in place of the ReLUs that spell them, and without the
/// pairs of ReLUs that only pass a value on. Nothing unless that at least halves the neurons, or if the graph rounds:
/// the two are equal only in real arithmetic.
std::optional<RewrittenCases> as_lattice(const Graph& graph, const Cases& cases);

}  // namespace lpcheck
