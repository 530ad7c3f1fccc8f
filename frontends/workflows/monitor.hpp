#pragma once

#include <optional>

#include "frontends/binding/binder.hpp"
#include "solver/monitor/monitor.hpp"

namespace lpcheck {

struct MonitorRequest : MonitorSettings {
  TraceSource trace;
  std::optional<NetworkRequest> network;
};

/// A log without responses gets the policy's.
MonitorResult monitor(const ProgramFile& file, const MonitorRequest& request, const MonitorSink& sink);

/// Writes the program's interpreter and monitor as one C file, and gives what it wrote.
Detector write_monitor(const ProgramFile& file, const AlarmRate& rate, const std::string& path);

}  // namespace lpcheck
