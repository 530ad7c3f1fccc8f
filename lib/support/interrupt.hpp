#pragma once

#include <functional>

namespace lpcheck {

/// While this object exists, long jobs on this thread call `check` about twenty times a second, on this thread. The
/// check stops the job by throwing.
class InterruptScope {
 public:
  explicit InterruptScope(std::function<void()> check);
  ~InterruptScope();
  InterruptScope(const InterruptScope&) = delete;
  InterruptScope& operator=(const InterruptScope&) = delete;

  /// For long loops to call between steps. It costs next to nothing on a thread without a scope.
  static void poll();
  /// Whether this thread has one, so that work which cannot poll should be left to another.
  [[nodiscard]] static bool is_active();

 private:
  std::function<void()> check_;
  InterruptScope* outer_;
  double next_check_ = 0;
};

}  // namespace lpcheck
