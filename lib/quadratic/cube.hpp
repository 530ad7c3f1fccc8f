#pragma once

#include <vector>

#include "lib/network/enclosure.hpp"
#include "lib/quadratic/matrix.hpp"

namespace lpcheck::quadratic {

/// slopes · u + uᵀ curvature u, for u in the cube from -1 to 1. The curvature is symmetric.
struct CubeQuadratic {
  std::vector<double> slopes;
  Matrix curvature;
};

struct CubePeak {
  /// At least the greatest value, in real arithmetic.
  double bound = kInfinity;
  /// The bound is about the mean value under a distribution with these moments. They only steer.
  std::vector<double> mean;
  Matrix covariance;
};

/// Near the best bound that the semidefinite relaxation gives.
CubePeak peak_of(const CubeQuadratic& quadratic);
/// A little higher, in a tenth of the time. It reads only the curvature's lower triangle.
double quick_peak_of(const CubeQuadratic& quadratic);

}  // namespace lpcheck::quadratic
