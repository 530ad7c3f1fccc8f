#include "lib/monitor/timeline.hpp"

namespace lpcheck {
namespace {

constexpr std::size_t kMostStretches = 16384;

Timeline::Stretch merged(const Timeline::Stretch& first, const Timeline::Stretch& second) {
  Timeline::Stretch both = second.peak.value > first.peak.value ? second : first;
  both.alarms = first.alarms + second.alarms;
  both.has_event = first.has_event || second.has_event;
  return both;
}

}  // namespace

void Timeline::add(const Stretch& one_step) {
  if (steps_ == stride_ * kMostStretches) {
    for (std::size_t i = 0; i < kMostStretches / 2; ++i)
      stretches_[i] = merged(stretches_[2 * i], stretches_[2 * i + 1]);
    stretches_.resize(kMostStretches / 2);
    stride_ *= 2;
  }
  if (steps_++ % stride_ == 0) return stretches_.push_back(one_step);
  stretches_.back() = merged(stretches_.back(), one_step);
}

}  // namespace lpcheck
