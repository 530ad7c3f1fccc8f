#include "lib/support/interrupt.hpp"

#include <chrono>
#include <utility>

namespace lpcheck {
namespace {

thread_local InterruptScope* innermost_scope = nullptr;

}  // namespace

InterruptScope::InterruptScope(std::function<void()> check)
    : check_(std::move(check)), outer_(std::exchange(innermost_scope, this)) {}

InterruptScope::~InterruptScope() { innermost_scope = outer_; }

bool InterruptScope::is_active() { return innermost_scope != nullptr; }

void InterruptScope::poll() {
  constexpr double kSecondsBetweenChecks = 0.05;
  InterruptScope* scope = innermost_scope;
  if (scope == nullptr) return;
  const double now = std::chrono::duration<double>(std::chrono::steady_clock::now().time_since_epoch()).count();
  if (now < scope->next_check_) return;
  scope->next_check_ = now + kSecondsBetweenChecks;
  scope->check_();
}

}  // namespace lpcheck
