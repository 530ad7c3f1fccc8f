#pragma once

#include <string>
#include <vector>

#include "frontends/binding/binder.hpp"

/// The binder's own steps, once it has chosen the states.
namespace lpcheck {

/// Inputs take the states that are named after them, and the rest in order. Unless the user gave that order, states
/// that no input takes are left out if all inputs are named.
BoundInputs feed_states(const PolicyFile& file, const std::vector<std::string>& states, bool order_is_given);
/// With no states, they are those that the observation uses.
BoundInputs feed_expressions(const PolicyFile& file, std::vector<std::string> states, const std::string& observation);
/// Rules name their states, so no order applies to them.
BoundInputs feed_rules(const PolicyFile& file);

/// Whether the state is the input itself or a part of it, as `pos`, `pos2` and `pos_x` are of `pos`.
bool is_named_after(const std::string& state, const std::string& input);
/// Whether they share a stem, and count up from 0 or 1 in this order.
bool counts_up(const std::vector<std::string>& names);

}  // namespace lpcheck
