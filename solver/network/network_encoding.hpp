#pragma once

#include <optional>

#include "lib/bounds/state_box.hpp"
#include "lib/network/network.hpp"

namespace lpcheck {

/// Linear real arithmetic that has a solution wherever a formula over a network's names holds in the box. Sums, choices
/// and piecewise linear activations are exact; any other value is free within its proved range. Nothing if Z3 would be
/// hopelessly slow, or if the network may be undefined in the box.
std::optional<Formula> encode_network(const Network& network, const StateBox& box, const Formula& formula);

}  // namespace lpcheck
