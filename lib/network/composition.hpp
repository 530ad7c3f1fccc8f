#pragma once

#include <optional>
#include <string>
#include <vector>

#include "lib/network/graph.hpp"

/// Graphs built from other graphs: an observation followed by a policy, two policies side by side, a loop over steps.
namespace lpcheck {

/// Where the nodes of one graph went in another.
class Inlined {
 public:
  explicit Inlined(std::vector<NodeId> nodes) : nodes_(std::move(nodes)) {}

  [[nodiscard]] NodeId operator[](NodeId node) const { return nodes_.at(node); }
  [[nodiscard]] Slot operator[](Slot slot) const { return {nodes_.at(slot.node), slot.index}; }

 private:
  std::vector<NodeId> nodes_;
};

/// A graph that can be applied inside another, any number of times. Its weights are copied once, under their names with
/// `prefix` before them, and all applications share them. Both graphs must outlive it.
class Subgraph {
 public:
  Subgraph(Graph& host, const Graph& part, const std::string& prefix = "");

  /// Adds one step of the part, on nodes of the host. Without a `memory`, a recurrent part starts from zeros. It is an
  /// InputError if a width does not fit.
  Inlined apply(NodeId input, std::optional<NodeId> memory = std::nullopt);

 private:
  Graph& host_;
  const Graph& part_;
  std::size_t first_weight_;
};

/// The memory with which an unrolled graph starts.
enum class InitialMemory : std::uint8_t {
  kZero,   ///< as at the start of an episode
  kInput,  ///< further inputs, after those of the last step
};

/// Several steps as one graph without memory. Its input is that of each step in turn.
struct Unrolled {
  Graph graph;
  std::vector<Inlined> steps;
};

Unrolled unroll(const Graph& graph, std::size_t steps, InitialMemory start = InitialMemory::kZero);

}  // namespace lpcheck
