#pragma once

#include <string>
#include <vector>

#include "frontends/api/subject.hpp"

namespace lpcheck {

/// Feeds a trace's states through the network, and throws an InputError if a recorded response differs from the
/// network's by more than a thousandth of that neuron's largest. Notes in the scope what was compared, and gives the
/// extent of the states.
Box compare_with_trace(const Network& network, const std::vector<std::string>& neurons, const Trace& trace,
                       Scope& scope);

}  // namespace lpcheck
