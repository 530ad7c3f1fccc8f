#include "lib/monitor/event_forecast.hpp"

#include <cmath>
#include <utility>

#include "lib/support/statistics.hpp"

namespace lpcheck {

EventForecaster::Counts& EventForecaster::counts_at(double score) {
  constexpr int kBitsKept = 13;
  int exponent = 0;
  const double fraction = std::frexp(score, &exponent);
  return by_score_[std::ldexp(std::round(std::ldexp(fraction, kBitsKept)), exponent - kBitsKept)];
}

void EventForecaster::add(std::size_t episode, double score, bool alarms, bool event) {
  if (episode >= episodes_.size()) episodes_.resize(episode + 1);
  Episode& run = episodes_[episode];
  if (event) {
    if (!run.in_event) ++events_;
    if (run.alarms_in_a_row > 0) leads_.push_back(run.alarms_in_a_row);
    for (const double earlier : run.pending) ++counts_at(earlier).before_event;
    run = {.in_event = true};
    return;
  }
  run.in_event = false;
  run.alarms_in_a_row = alarms ? run.alarms_in_a_row + 1 : 0;
  if (run.pending.size() < horizon_) return run.pending.push_back(score);
  ++counts_at(std::exchange(run.pending[run.oldest], score)).other;
  run.oldest = (run.oldest + 1) % horizon_;
}

EventForecast EventForecaster::finish() && {
  for (const Episode& run : episodes_) {
    for (const double score : run.pending) ++counts_at(score).other;
  }
  double before_event = 0;
  double other = 0;
  double wins = 0;
  for (const auto& [score, counts] : by_score_) {
    wins += static_cast<double>(counts.before_event) * (other + static_cast<double>(counts.other) / 2);
    before_event += static_cast<double>(counts.before_event);
    other += static_cast<double>(counts.other);
  }
  EventForecast forecast{events_, leads_.size()};
  if (before_event > 0 && other > 0) forecast.auc = wins / (before_event * other);
  forecast.median_lead = median_of({leads_.begin(), leads_.end()});
  return forecast;
}

}  // namespace lpcheck
