#include "frontends/cli/watchdog.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <chrono>
#include <condition_variable>
#include <cstdio>
#include <cstdlib>
#include <mutex>

namespace lpcheck {
namespace {

std::mutex watchdog_mutex;
std::condition_variable watchdog_signal;
bool watchdog_called_off = false;

}  // namespace

Watchdog::Watchdog(std::optional<double> timeout, bool json) {
  // Time for the solvers to wind up and for their result to be put together.
  constexpr double kGraceSeconds = 2;
  constexpr double kGraceShare = 0.1;
  static constexpr double kLongestWait = 1e8;
  constexpr int kUndecided = 3;
  if (!timeout || *timeout < 0) return;
  watchdog_called_off = false;
  thread_ = std::jthread([seconds = *timeout, json] {
    const std::chrono::duration<double> wait(std::min(seconds * (1 + kGraceShare) + kGraceSeconds, kLongestWait));
    std::unique_lock lock(watchdog_mutex);
    if (watchdog_signal.wait_for(lock, wait, [] { return watchdog_called_off; })) return;
    if (json)
      fmt::print("{{\n  \"schema_version\": 1,\n  \"status\": \"undecided\",\n  \"verdict\": \"unknown\"\n}}\n");
    fmt::print(json ? stderr : stdout, "UNDECIDED: --timeout {} ran out before there was a result\n", seconds);
    std::ignore = std::fflush(stdout);
    std::_Exit(kUndecided);
  });
}

void Watchdog::call_off() {
  const std::lock_guard lock(watchdog_mutex);
  watchdog_called_off = true;
  watchdog_signal.notify_all();
}

}  // namespace lpcheck
