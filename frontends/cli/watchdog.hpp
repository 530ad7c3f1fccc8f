#pragma once

#include <optional>
#include <thread>

namespace lpcheck::cli {

/// Ends the process as undecided if a command overruns its timeout while it lives. The solvers stop by themselves and
/// give what they know; this is for the rest, such as a stalled pipe or a huge trace. Output files appear whole or not
/// at all, so it leaves none half written.
class Watchdog {
 public:
  /// With `is_aside`, standard output holds the command's data, and the verdict goes to standard error.
  Watchdog(std::optional<double> timeout, bool json, bool is_aside);

 private:
  std::jthread thread_;
};

}  // namespace lpcheck::cli
