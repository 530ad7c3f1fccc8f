#pragma once

#include <nlohmann/json.hpp>
#include <string>

#include "lib/policy/graph.hpp"

namespace lpcheck::test {

/// A file of tests/data/vectors.
nlohmann::json vectors(const std::string& name);

/// The gradient by each weight, through a few steps of a batch with dropout on, must be the slope that is measured.
void expect_finite_differences(const Graph& graph, NodeId output, std::size_t batch = 3);

}  // namespace lpcheck::test
