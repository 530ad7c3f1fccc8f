#pragma once

#include <optional>
#include <thread>

namespace lpcheck {

/// Ends the process as undecided if a command overruns its timeout. The solvers stop by themselves and give what they
/// know; this is for the rest, such as a stalled pipe or a huge trace. Output files appear whole or not at all, so it
/// leaves none half written.
class Watchdog {
 public:
  Watchdog(std::optional<double> timeout, bool json);
  ~Watchdog() { call_off(); }
  Watchdog(const Watchdog&) = delete;
  Watchdog& operator=(const Watchdog&) = delete;

  /// For when the result is ready, so that its printing is never cut short.
  static void call_off();

 private:
  std::jthread thread_;
};

}  // namespace lpcheck
