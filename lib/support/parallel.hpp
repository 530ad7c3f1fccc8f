#pragma once

#include <cstddef>
#include <functional>
#include <memory>

namespace lpcheck {

/// Calls `body(i)` for each i below `count`, on all permitted threads. Exceptions reach the caller.
void parallel_for(std::size_t count, const std::function<void(std::size_t)>& body);

/// Runs a long job that has parallel loops of its own. While it waits for them, its thread takes up no other job.
void run_isolated(const std::function<void()>& job);

std::size_t thread_count();

/// Caps the threads of the whole process while this object exists. Zero means one for each core.
class ThreadLimit {
 public:
  explicit ThreadLimit(std::size_t threads);

 private:
  std::shared_ptr<void> control_;
};

}  // namespace lpcheck
