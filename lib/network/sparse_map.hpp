#pragma once

#include <cstdint>
#include <span>

#include "lib/network/graph.hpp"

namespace lpcheck {

struct MatrixEntry {
  std::uint32_t row = 0;
  std::uint32_t column = 0;
  double weight = 0;
};

/// A linear map at the cost of its entries alone. There is a bias for each row. Training leaves it as it is.
Signal sparse_map(Signal operand, std::span<const MatrixEntry> entries, std::span<const double> biases);

}  // namespace lpcheck
