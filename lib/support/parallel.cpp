#include "lib/support/parallel.hpp"

#include <tbb/global_control.h>
#include <tbb/parallel_for.h>
#include <tbb/task_arena.h>

#include <algorithm>

#include "lib/support/interrupt.hpp"

namespace lpcheck {

void parallel_for(std::size_t count, const std::function<void(std::size_t)>& body) {
  const auto step = [&](std::size_t i) {
    InterruptScope::poll();
    body(i);
  };
  tbb::task_group_context tasks;
  tbb::parallel_for(std::size_t{0}, count, step, tbb::simple_partitioner(), tasks);
  if (tasks.is_group_execution_cancelled()) throw Abandoned();
}

void run_isolated(const std::function<void()>& job) { tbb::this_task_arena::isolate(job); }

std::size_t thread_count() {
  return std::min(tbb::global_control::active_value(tbb::global_control::max_allowed_parallelism),
                  static_cast<std::size_t>(tbb::this_task_arena::max_concurrency()));
}

ThreadLimit::ThreadLimit(std::size_t threads) {
  if (threads == 0) return;
  control_ = std::make_shared<tbb::global_control>(tbb::global_control::max_allowed_parallelism,
                                                   std::min(threads, thread_count()));
}

}  // namespace lpcheck
