#pragma once

#include <limits>
#include <vector>

#include "lib/reach/closed_loop.hpp"

namespace lpcheck::reach {

/// How a property's window falls among the periods. A step of a discrete plant counts as a period of length 1.
class Timetable {
 public:
  /// A part of a period that lies wholly inside the window, or before it.
  struct Stretch {
    double offset;
    Enclosure length;
    bool in_window;
  };
  static constexpr std::size_t kNever = std::numeric_limits<std::size_t>::max();

  Timetable(const Plant& plant, const Property& property);

  [[nodiscard]] double period() const { return period_; }
  [[nodiscard]] double time(std::size_t index, double offset = 0) const {
    return static_cast<double>(index) * period_ + offset;
  }
  /// The first period that begins inside the window, or after it.
  [[nodiscard]] std::size_t first_inside() const { return first_inside_; }
  /// The period that holds the window's last instant. Its stretches end there, so it may have none.
  [[nodiscard]] std::size_t last() const { return last_; }
  [[nodiscard]] double end() const { return end_; }
  [[nodiscard]] const std::vector<Stretch>& stretches(std::size_t index) const;

 private:
  double period_;
  double end_ = kInfinity;
  std::size_t first_;
  std::size_t first_inside_;
  std::size_t last_ = kNever;
  std::vector<Stretch> before_;
  std::vector<Stretch> opening_;
  std::vector<Stretch> inside_;
  std::vector<Stretch> closing_;
};

}  // namespace lpcheck::reach
