#pragma once

#include "lib/bounds/bounder.hpp"

namespace lpcheck {

/// Runs the graphs that a circuit came from at one state, with the evaluator that records policies, which shares no
/// arithmetic with the bounds. Throws a SelfCheckError if a result lies outside the circuit's bounds.
void check_against_evaluator(const Circuit& circuit, std::span<const Circuit::Application> applications,
                             const Cell& state);

}  // namespace lpcheck
