#include "lib/support/extremes.hpp"

#include <Eigen/Core>

namespace lpcheck {

std::pair<double, double> extremes_of(std::span<const double> values) {
  const Eigen::Map<const Eigen::ArrayXd> all(values.data(), static_cast<Eigen::Index>(values.size()));
  return {all.minCoeff(), all.maxCoeff()};
}

}  // namespace lpcheck
