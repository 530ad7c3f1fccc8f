#pragma once

#include <memory>
#include <span>
#include <vector>

namespace lpcheck {

/// Finds the least t by which slabs, low <= normal · y <= high, must be widened to share a point. The normals stay the
/// same from one problem to the next, and each starts from the last one's solution. It computes in floating point, so a
/// verdict that rests on it must be checked.
class SlabExchange {
 public:
  /// The normals are of one length, and are scaled so that t means the same for all.
  explicit SlabExchange(const std::vector<std::vector<double>>& normals);
  ~SlabExchange();
  SlabExchange(const SlabExchange&) = delete;
  SlabExchange& operator=(const SlabExchange&) = delete;

  /// There must be more normals than coordinates, and they must span them.
  [[nodiscard]] bool is_usable() const;

  /// Gives t, or NaN if rounding kept it from finishing. It stops early at a point for which t is below `enough`.
  double solve(std::span<const double> lows, std::span<const double> highs, double enough);
  [[nodiscard]] std::vector<double> point() const;
  /// The sides that decide t, one more than there are coordinates: 2i for the low side of slab i, and 2i + 1 for its
  /// high side.
  [[nodiscard]] std::vector<std::size_t> tight_sides() const;

 private:
  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace lpcheck
