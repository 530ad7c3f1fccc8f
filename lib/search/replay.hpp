#pragma once

#include "lib/bounds/bounder.hpp"
#include "lib/logic/formula.hpp"
#include "lib/network/network.hpp"

/// Checks of a witness by code that the prover does not share. The bounder holds the bounds at that one state, and each
/// check throws a SelfCheckError if it fails.
namespace lpcheck {

/// The evaluator that records policies must give the values that the bounds do.
void check_against_evaluator(const Graph& graph, const Bounder& bounder, std::span<const ValueId> values);
/// The formula, which was found to hold throughout the bounds, must hold in exact arithmetic at their middle.
void check_against_formula(const Network& network, const Bounder& bounder, const Formula& formula);

/// For a state on the very edge of a formula, as a solution of an equation is, where no rounded bounds can tell. False
/// too if the formula's values are not all piecewise linear in the state, whose names are the network's inputs.
bool holds_exactly(const Network& network, const Formula& formula, Point state);

}  // namespace lpcheck
