#include "lib/support/deadline.hpp"

#include <atomic>

#include "lib/support/interrupt.hpp"
#include "lib/support/parallel.hpp"

namespace lpcheck {

bool Deadline::passed() const {
  InterruptScope::poll();
  return now() >= end_;
}

void parallel_for_until(std::size_t count, const Deadline& deadline,
                        const std::function<void(std::size_t job, const Deadline& own)>& body) {
  constexpr double kLeastSeconds = 0.05;
  std::atomic<std::size_t> waiting = count;
  parallel_for(count, [&](std::size_t job) {
    const double left = deadline.seconds_left();
    const double fair = left * static_cast<double>(thread_count()) / static_cast<double>(waiting--);
    run_isolated([&] { body(job, Deadline(std::min(left, std::max(2 * fair, kLeastSeconds)))); });
  });
}

}  // namespace lpcheck
