#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <vector>

namespace lpcheck {

/// How well a score foretells an event, such as a fall.
struct EventForecast {
  /// The times that the event began.
  std::uint64_t events = 0;
  /// Those whose previous step alarmed.
  std::uint64_t warned = 0;
  /// Over those, the median length of the unbroken run of alarms that led up to the event.
  std::optional<double> median_lead;
  /// The chance that a step within the horizon before an event outscores a step that is not. Steps during an event are
  /// neither. Nothing if either kind is lacking.
  std::optional<double> auc;
};

/// Takes steps in the order of their episodes, which may be interleaved. Scores are ranked to four digits, so that
/// memory does not grow with the steps.
class EventForecaster {
 public:
  explicit EventForecaster(std::size_t horizon) : horizon_(horizon) {}

  void add(std::size_t episode, double score, bool alarms, bool event);
  [[nodiscard]] EventForecast finish() &&;

 private:
  struct Episode {
    /// The last steps' scores as a ring, while it is not known whether an event follows them.
    std::vector<double> pending;
    std::size_t oldest = 0;
    std::uint64_t alarms_in_a_row = 0;
    bool in_event = false;
  };
  struct Counts {
    std::uint64_t before_event = 0;
    std::uint64_t other = 0;
  };

  Counts& counts_at(double score);

  std::size_t horizon_;
  std::vector<Episode> episodes_;
  std::map<double, Counts> by_score_;
  std::uint64_t events_ = 0;
  std::vector<std::uint64_t> leads_;
};

}  // namespace lpcheck
