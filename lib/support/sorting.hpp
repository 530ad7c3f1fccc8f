#pragma once

#include <cstddef>
#include <span>
#include <vector>

namespace lpcheck {

/// The positions of the values, from the least to the greatest. Equal ones keep their order. None may be NaN.
std::vector<std::size_t> ascending_order(std::span<const double> values);

}  // namespace lpcheck
