#include "lib/network/sparse_map.hpp"

#include <vector>

namespace lpcheck {

Signal sparse_map(Signal operand, std::span<const MatrixEntry> entries, std::span<const double> biases) {
  Graph& graph = *operand.graph;
  const Signal constants{&graph, graph.constant(biases)};
  if (entries.empty()) return constants;
  std::vector<std::uint32_t> rows;
  std::vector<std::uint32_t> columns;
  std::vector<double> weights;
  for (const MatrixEntry& entry : entries) {
    rows.push_back(entry.row);
    columns.push_back(entry.column);
    weights.push_back(entry.weight);
  }
  Signal terms = operand.gather(std::move(columns)) * Signal{&graph, graph.constant(weights)};
  std::vector<std::uint32_t> biased;
  for (std::uint32_t row = 0; row < biases.size(); ++row) {
    if (biases[row] != 0) biased.push_back(row);
  }
  rows.insert(rows.end(), biased.begin(), biased.end());
  if (!biased.empty()) terms = terms.then(constants.gather(std::move(biased)));
  return terms.scatter(std::move(rows), biases.size());
}

}  // namespace lpcheck
