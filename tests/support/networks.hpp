#pragma once

#include <nlohmann/json.hpp>
#include <string>

#include "lib/network/graph.hpp"

namespace lpcheck::test {

/// A file of tests/data/vectors.
nlohmann::json vectors(const std::string& name);

/// One step from a memory of zeros.
std::vector<double> evaluate(const Graph& graph, NodeId node, const std::vector<double>& input);

/// The gradient by each trainable weight, through a few steps of a batch with dropout on, must be the slope that is
/// measured.
void expect_finite_differences(const Graph& graph, NodeId output, std::size_t batch = 3);

}  // namespace lpcheck::test
