#pragma once

#include <boost/container_hash/hash.hpp>
#include <cstdint>
#include <limits>
#include <span>
#include <unordered_map>
#include <vector>

#include "frontends/formats/onnx/tensor.hpp"

namespace lpcheck {

/// The expression that computes a value, with the row of the inputs that it reads left out of it. Values of one form
/// are the same function, each of its own row.
struct RowForm {
  static constexpr std::uint32_t kNoRow = std::numeric_limits<std::uint32_t>::max();
  static constexpr std::uint32_t kSeveralRows = kNoRow - 1;

  std::uint32_t form = 0;
  std::uint32_t row = kNoRow;

  [[nodiscard]] bool reads_only(std::size_t own) const { return row == kNoRow || row == own; }
};

/// Value numbering, as in a compiler: expressions get one number if their operators, weights and operands are the same.
/// The numbers hold across all the graphs that one table is given.
class FormTable {
 public:
  /// The form of the input at that position in a row.
  std::uint32_t input(std::size_t port, std::size_t position);
  /// For each value of the graph, given those of its inputs and then of its memory.
  std::vector<RowForm> of_graph(const Graph& graph, std::span<const RowForm> inputs);
  /// For each element of a tensor of that graph.
  std::vector<RowForm> of_tensor(const tensors::Tensor& tensor, const Graph& graph, std::span<const RowForm> values);

 private:
  using Key = std::vector<std::uint64_t>;

  std::uint32_t number(Key key);
  RowForm constant(double value);
  /// An operator with its settings, applied to operands.
  RowForm applied(Key head, std::span<const RowForm> operands);
  std::uint32_t number_of_weights(std::span<const double> weights);

  std::unordered_map<Key, std::uint32_t, boost::hash<Key>> numbers_;
};

}  // namespace lpcheck
