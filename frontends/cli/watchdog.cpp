#include "frontends/cli/watchdog.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <chrono>
#include <condition_variable>
#include <cstdio>
#include <cstdlib>
#include <mutex>

#include "frontends/cli/terminal.hpp"

namespace lpcheck::cli {

Watchdog::Watchdog(std::optional<double> timeout, bool json, bool is_aside) {
  // Time for the solvers to wind up and for their result to be put together.
  constexpr double kGraceSeconds = 2;
  constexpr double kGraceShare = 0.1;
  static constexpr double kLongestWait = 1e8;
  constexpr int kUndecided = 3;
  if (!timeout) return;
  thread_ = std::jthread([seconds = *timeout, json, is_aside](const std::stop_token& done) {
    const std::chrono::duration<double> wait(std::min(seconds * (1 + kGraceShare) + kGraceSeconds, kLongestWait));
    std::mutex unshared;
    std::unique_lock lock(unshared);
    std::condition_variable_any().wait_for(lock, done, wait, [] { return false; });
    if (done.stop_requested()) return;
    stop_emitting();
    if (json && !is_aside)
      fmt::print(
          "{{\n  \"schema_version\": 1,\n  \"status\": \"undecided\",\n  \"verdict\": \"unknown\",\n  \"assumptions\": "
          "[]\n}}\n");
    fmt::print(json || is_aside ? stderr : stdout, "UNDECIDED: --timeout {} ran out before the command was done\n",
               seconds);
    std::ignore = std::fflush(stdout);
    std::_Exit(kUndecided);
  });
}

}  // namespace lpcheck::cli
