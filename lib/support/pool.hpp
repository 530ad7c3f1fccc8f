#pragma once

#include <functional>
#include <memory>
#include <mutex>
#include <vector>

namespace lpcheck {

/// Lends workspaces that are costly to make to the tasks of parallel loops. It never holds more than were in use at
/// once, and must outlive its loans.
template <typename T>
class Pool {
 public:
  /// Goes back to the pool when it is destroyed.
  using Loan = std::unique_ptr<T, std::function<void(T*)>>;

  /// The arguments make a new one, if none is free.
  template <typename... Arguments>
  Loan borrow(const Arguments&... arguments) {
    std::unique_ptr<T> item = take();
    if (!item) item = std::make_unique<T>(arguments...);
    return {item.release(), [this](T* returned) {
              const std::scoped_lock lock(mutex_);
              free_.emplace_back(returned);
            }};
  }

 private:
  std::unique_ptr<T> take() {
    const std::scoped_lock lock(mutex_);
    if (free_.empty()) return nullptr;
    std::unique_ptr<T> item = std::move(free_.back());
    free_.pop_back();
    return item;
  }

  std::mutex mutex_;
  std::vector<std::unique_ptr<T>> free_;
};

}  // namespace lpcheck
