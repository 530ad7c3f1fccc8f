#pragma once

#include <optional>

#include "lib/support/deadline.hpp"

namespace lpcheck {

/// The time for a whole command, running from construction. A solver that starts late gets only what is left, so that
/// it gives up in time for the command to finish.
class TimeBudget {
 public:
  explicit TimeBudget(std::optional<double> seconds) : deadline_(seconds) {}

  /// Nothing means no limit. `share` leaves the rest of the time to later work.
  [[nodiscard]] std::optional<double> seconds_left(double share = 1) const {
    return deadline_ ? std::optional(share * deadline_->seconds_left()) : std::nullopt;
  }

 private:
  std::optional<Deadline> deadline_;
};

}  // namespace lpcheck
