#pragma once

#include <algorithm>
#include <chrono>
#include <functional>
#include <limits>

namespace lpcheck {

/// A moment on the wall clock by which work must stop.
class Deadline {
 public:
  explicit Deadline(double seconds) : end_(now() + seconds) {}
  static Deadline never() { return Deadline(std::numeric_limits<double>::infinity()); }

  [[nodiscard]] double seconds_left() const { return std::max(0.0, end_ - now()); }
  /// Work that asks this can also be interrupted here.
  [[nodiscard]] bool passed() const;
  /// An earlier one, which leaves the rest of the time to others.
  [[nodiscard]] Deadline share(double fraction) const { return Deadline(seconds_left() * fraction); }

 private:
  static double now() {
    return std::chrono::duration<double>(std::chrono::steady_clock::now().time_since_epoch()).count();
  }

  double end_;
};

/// Runs jobs of unknown length on all permitted threads. Each gets a deadline of its own: a few times its fair share of
/// what is left, since most need far less, and never so little that none could finish.
void parallel_for_until(std::size_t count, const Deadline& deadline,
                        const std::function<void(std::size_t job, const Deadline& own)>& body);

}  // namespace lpcheck
