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

}  // namespace lpcheck
