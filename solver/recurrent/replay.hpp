#pragma once

#include "solver/recurrent/windows.hpp"

namespace lpcheck::recurrent {

/// Whether every state is in the box and satisfies the assumptions, and the formula is proved to hold at the last step.
/// It is a SelfCheckError if the plain evaluator then disagrees.
bool replays(const NetworkProblem& problem, const History& history, const Formula& formula);

/// Sound ranges for the memory that the step after these reads.
IntervalBox memory_after(const NetworkProblem& problem, const History& history);

/// Each name's value at each step, by the plain evaluator.
std::vector<std::map<std::string, double>> values_along(const Network& network, const std::vector<std::string>& states,
                                                        const History& history);

}  // namespace lpcheck::recurrent
