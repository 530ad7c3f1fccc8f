#pragma once

#include "frontends/commands/declaration/options.hpp"
#include "lib/monitor/alarm_limits.hpp"

namespace lpcheck {

/// The monitor's one setting, and the time that it is measured in.
inline void add_alarm_rate(Options& options, AlarmRate& rate) {
  options.add("false-alarms-per-hour", "RATE", rate.false_alarms_per_hour,
              "How often an unchanged robot may alarm; a lower rate makes alarms later");
  options.add("period", "SECONDS", rate.period, "The time from one step to the next");
}

}  // namespace lpcheck
