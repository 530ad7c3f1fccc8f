#include "lib/support/deadline.hpp"

#include <atomic>
#include <future>
#include <stdexcept>

#include "lib/support/interrupt.hpp"
#include "lib/support/parallel.hpp"

namespace lpcheck {

bool Deadline::passed() const {
  InterruptScope::poll();
  return now() >= end_;
}

namespace {

/// Only the caller's thread can notice an interruption. So it stays free to look for one, and passes it on to the jobs,
/// which it would otherwise have to wait for.
void parallel_for_while_polling(std::size_t count, const std::function<void(std::size_t)>& body) {
  std::atomic<bool> stopped = false;
  const auto stoppable = [&](std::size_t job) {
    const InterruptScope scope([&] {
      if (stopped) throw std::runtime_error("interrupted");
    });
    body(job);
  };
  std::future<void> done = std::async(std::launch::async, [&] { parallel_for(count, stoppable); });
  try {
    while (done.wait_for(std::chrono::milliseconds(20)) != std::future_status::ready) InterruptScope::poll();
  } catch (...) {
    stopped = true;
    done.wait();
    throw;
  }
  done.get();
}

}  // namespace

void parallel_for_until(std::size_t count, const Deadline& deadline,
                        const std::function<void(std::size_t job, const Deadline& own)>& body) {
  constexpr double kLeastSeconds = 0.05;
  std::atomic<std::size_t> waiting = count;
  (InterruptScope::is_active() ? parallel_for_while_polling : parallel_for)(count, [&](std::size_t job) {
    const double left = deadline.seconds_left();
    const double fair = left * static_cast<double>(thread_count()) / static_cast<double>(waiting--);
    run_isolated([&] { body(job, Deadline(std::min(left, std::max(2 * fair, kLeastSeconds)))); });
  });
}

}  // namespace lpcheck
