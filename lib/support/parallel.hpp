#pragma once

#include <cstddef>
#include <functional>
#include <memory>
#include <stdexcept>

namespace lpcheck {

/// When one task of a loop throws, TBB cuts short the loops inside the others, and lets them return as if they were
/// done. Such a loop throws this instead, so that nothing builds on work that was left out. The first exception is the
/// one that leaves the outermost loop.
class Abandoned : public std::runtime_error {
 public:
  Abandoned() : std::runtime_error("stopped by an error in another thread") {}
};

/// Calls `body(i)` for each i below `count`, on all permitted threads, or throws. Exceptions reach the caller.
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
