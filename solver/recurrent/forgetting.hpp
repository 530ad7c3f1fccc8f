#pragma once

#include "solver/network/problem.hpp"

namespace lpcheck::recurrent {

/// A problem that can do all that another can, without a part of its memory.
///
/// Nothing need bound an LSTM's cell or an integrator, and yet the network may read it only through a tanh, a sigmoid
/// or a clamp. The result of each of those becomes a further state, which takes any value in that function's range.
/// Names and memory that still depend on what was forgotten are lost too: they leave the network, and join `forgotten`.
/// Memory that may overflow passes no such function, since it may then be no number.
NetworkProblem forgetting(const NetworkProblem& problem, std::vector<bool>& forgotten, bool may_overflow = false);

/// A formula over the names that are left, which holds wherever this one does.
Formula weakened(const Formula& formula, const Network& network);

}  // namespace lpcheck::recurrent
