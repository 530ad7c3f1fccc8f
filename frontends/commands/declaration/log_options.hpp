#pragma once

#include <optional>
#include <string>
#include <vector>

#include "frontends/commands/declaration/shared_options.hpp"

namespace lpcheck {

/// A robot's logs, their states and its requirements, as `run` takes them and `init` writes them down.
struct LogOptions {
  /// Gives the option of the trace.
  Option& declare(Options& options, PolicyOption& policy);
  /// The files of `test`, read as the trace is.
  [[nodiscard]] TraceSource test_source() const;

  TraceSource trace;
  std::vector<std::string> test;
  std::optional<std::string> requirements;
};

}  // namespace lpcheck
