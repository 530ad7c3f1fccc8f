#pragma once

#include <vector>

#include "solver/network/proved_bounds.hpp"
#include "solver/verify/scope.hpp"

namespace lpcheck {

/// A program over the box with a rule for each `when` line, which holds whenever that line infers it. The rules of a
/// neuron may overlap, and inferred ones never conflict.
Program proved_program(const Program& original, const Scope& scope, const std::vector<NeuronBounds>& bounds);

}  // namespace lpcheck
