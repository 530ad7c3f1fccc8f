#pragma once

#include <span>
#include <utility>

namespace lpcheck {

/// The least and the greatest of one or more values, none of them NaN. Several times as fast as std::ranges::minmax.
std::pair<double, double> extremes_of(std::span<const double> values);

}  // namespace lpcheck
