#pragma once

#include <boost/align/aligned_allocator.hpp>
#include <optional>
#include <span>
#include <variant>
#include <vector>

#include "lib/network/graph.hpp"

namespace lpcheck {

/// Runs a graph on a batch of sequences, and gives gradients through all their steps. Only the nodes that the wanted
/// ones depend on are evaluated. The graph must outlive the tape.
///
/// A node's values are laid out element by element, so element i of sequence b is at i × batch + b. Arithmetic then
/// runs along the batch, and vectorises however narrow a layer is.
template <typename Scalar>
class Tape {
 public:
  Tape(const Graph& graph, std::span<const NodeId> wanted, std::size_t batch, std::size_t steps = 1);
  /// One step with no gradients and fixed weights. Only the wanted nodes, the input and the memory can be read after
  /// it, since the others share their room. Products of floats are fused where the processor can.
  static Tape for_values(const Graph& graph, std::span<const NodeId> wanted, std::size_t batch) {
    return {graph, wanted, batch, 1, Use::kValues};
  }

  [[nodiscard]] std::size_t batch() const { return batch_; }
  /// A copy of the graph's, which the caller may change between runs.
  [[nodiscard]] std::span<Scalar> weights() { return weights_; }
  /// The caller fills in the input at each step, and the memory at step 0.
  [[nodiscard]] std::span<Scalar> values(NodeId node, std::size_t step = 0) {
    return {values_.data() + start(node, step), size(node)};
  }

  /// From now on, holds an element at a value. Gradients ignore this.
  void clamp(Slot slot, Scalar value) { clamps_.emplace_back(slot, value); }
  /// Makes a sequence start a new episode at a step after the first.
  void set_fresh(std::size_t step, std::size_t sequence, bool fresh) {
    remembers_[step * batch_ + sequence] = fresh ? 0 : 1;
  }
  /// Turns dropout on. The seed decides what is dropped.
  void drop_out(std::uint32_t seed) { dropout_seed_ = seed; }
  void forward();
  /// Puts the last step's memory in place of the first's, to go on from there.
  void advance();
  void forget(std::size_t sequence);

  /// Sets all gradients to zero. The caller then fills in those of the loss, and calls backward().
  void clear_gradients();
  [[nodiscard]] std::span<Scalar> gradients(NodeId node, std::size_t step = 0) {
    return {gradients_.data() + start(node, step), size(node)};
  }
  /// Saves the work of differentiating an image with respect to its pixels, whose gradients then stay zero.
  void skip_pixel_gradients() { pixel_gradients_ = false; }
  void backward();
  [[nodiscard]] std::span<const Scalar> weight_gradients() const { return weight_gradients_; }

 private:
  friend class KernelCall<Scalar>;
  enum class Use : bool { kGradients, kValues };
  /// Starts at a cache line, or each of the widest vectors would straddle two.
  using Buffer = std::vector<Scalar, boost::alignment::aligned_allocator<Scalar, 64>>;

  Tape(const Graph& graph, std::span<const NodeId> wanted, std::size_t batch, std::size_t steps, Use use);

  std::vector<NodeId> drop_casts_of_input(std::vector<bool>& readable);
  void place_side_by_side();
  void place_in_turn(std::vector<bool> kept);
  [[nodiscard]] std::size_t size(NodeId node) const { return graph_->nodes()[node].width * batch_; }
  /// A node that depends on the weights alone is computed once, and shared by all steps.
  [[nodiscard]] std::size_t start(NodeId node, std::size_t step) const {
    return offsets_[node] + (varies_[node] ? step * stride_ : 0);
  }
  void apply_clamps(NodeId id, std::size_t step);

  const Graph* graph_;
  std::size_t batch_;
  std::size_t steps_;
  Use use_;
  std::vector<NodeId> order_;
  std::vector<Kernels<Scalar>> kernels_;  ///< by node
  std::vector<bool> varies_;
  /// In a tape of floats, the casts to float16. They are what spoils a large input with a small signal.
  std::vector<bool> rounds_to_half_;
  std::vector<std::size_t> offsets_;
  std::size_t stride_ = 0;
  std::vector<Scalar> weights_;
  Buffer values_;
  std::vector<Scalar> remembers_;
  Buffer gradients_;
  std::vector<Scalar> weight_gradients_;
  std::vector<std::pair<Slot, Scalar>> clamps_;
  std::optional<std::uint32_t> dropout_seed_;
  bool pixel_gradients_ = true;
  Buffer transposed_;
};

extern template class Tape<float>;
extern template class Tape<double>;

/// What a graph is evaluated in.
enum class Numbers : bool {
  kDoubles,
  kOwn,  ///< floats if a runtime computes all that is wanted in float32 or less, and otherwise doubles
};

using AnyTape = std::variant<Tape<double>, Tape<float>>;

[[nodiscard]] bool computes_in_floats(const Graph& graph, std::span<const NodeId> wanted);
/// As Tape::for_values().
[[nodiscard]] AnyTape tape_for_values(const Graph& graph, std::span<const NodeId> wanted, std::size_t batch,
                                      Numbers numbers);

}  // namespace lpcheck
