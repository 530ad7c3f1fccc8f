#pragma once

#include <functional>
#include <span>
#include <vector>

#include "lib/network/network.hpp"
#include "lib/network/tape.hpp"

/// The values that a graph gives: where they are computed, what they can be, and how a choice comes about.
namespace lpcheck {

/// A vector for each step.
using Rows = std::vector<std::vector<double>>;

std::vector<Slot> slots_of_node(const Graph& graph, NodeId node);
/// What a Tape must be asked for, to compute these.
std::vector<NodeId> nodes_of(std::span<const Slot> slots);
/// The same for all of a network's names.
std::vector<NodeId> named_nodes(const Network& network);
/// Some elements of a graph without memory, for each row of inputs.
Rows evaluate_slots(const Graph& graph, const std::vector<Slot>& slots, const Rows& inputs,
                    Numbers numbers = Numbers::kDoubles);

/// The values that the last operator before a value can give, such as -1 to 1 for a tanh.
Enclosure reach_of(const Graph& graph, ValueId value);
/// If the value is the position of a highest score: those scores, from before any softmax, which keeps their order.
/// For a runtime they are from before no other exponential, since that may overflow or underflow into a tie.
std::vector<Slot> score_slots(const Graph& graph, ValueId choice, Arithmetic arithmetic = Arithmetic::kReal);

/// That one score beats another. The first among equals wins.
struct Lead {
  ValueId winner = 0;
  ValueId loser = 0;
  bool is_strict = false;
};

/// The ways in which the position of the highest score is one that is wanted, each as leads that must all hold: some
/// wanted score beats all that are not.
std::vector<std::vector<Lead>> ways_to_win(std::span<const ValueId> scores,
                                           const std::function<bool(std::size_t position)>& is_wanted);

}  // namespace lpcheck
