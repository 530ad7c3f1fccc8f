#pragma once

#include <optional>

#include "solver/network/problem.hpp"

/// Problems without memory that stand for some steps of one with memory. In all of solver/recurrent, a problem's graph
/// is recurrent, and its box and assumptions hold at every step since the reset.
namespace lpcheck::recurrent {

/// The states of each step from a reset on. What is said of a history is said of its last step.
using History = std::vector<Point>;

/// The last few steps of a history. The problem's names are those of the last step.
class Window {
 public:
  /// Without a `memory` to start from, it starts at a reset.
  Window(const NetworkProblem& recurrent, std::size_t steps, const std::optional<IntervalBox>& memory);

  /// Its inputs are the states of each step in turn, and then any memory.
  [[nodiscard]] const NetworkProblem& problem() const { return problem_; }
  /// For a point of its box.
  [[nodiscard]] History steps_of(const Point& point) const;

 private:
  /// By step, and then by state.
  std::vector<std::vector<std::string>> names_;
  NetworkProblem problem_;
};

/// `wanted`, or if that is among the network's names already, a longer one that is not.
std::string unused_name(std::string wanted, const Network& network);
Interval exactly(Enclosure range);

}  // namespace lpcheck::recurrent
