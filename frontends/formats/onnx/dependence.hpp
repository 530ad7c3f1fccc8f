#pragma once

#include <span>
#include <vector>

#include "lib/network/tape.hpp"

namespace lpcheck {

/// The elements of a graph that some others may depend on within one step, those others included. An element that it
/// leaves out has no effect on them, whatever the input.
class Dependence {
 public:
  Dependence(const Graph& graph, std::span<const Slot> wanted);
  [[nodiscard]] bool includes(Slot slot) const { return marks_[slot.node][slot.index]; }

 private:
  std::vector<std::vector<bool>> marks_;
};

}  // namespace lpcheck
