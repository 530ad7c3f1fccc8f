#include "frontends/commands/declaration/log_options.hpp"

namespace lpcheck {

Option& LogOptions::declare(Options& options, PolicyOption& policy) {
  Option& log = add_trace(options, trace, "A log of the robot's states");
  options
      .add_text("test", "LOG", "A log to check the rules on (default: a quarter of the trace); may repeat",
                [this](const std::string& path) { test.push_back(path); })
      .as(Option::Type::kPath)
      .repeated();
  add_state_mapping(options, policy.mapping, "COLS",
                    "The log's states, in the order of the network's inputs (default: a guess, which is shown)");
  options.add("requirements", "SPEC.lp", requirements, "Requirements to verify too").as(Option::Type::kPath);
  policy.declare_box(options, "Ranges for the requirements' states; trace accepts the log's extent");
  return log;
}

TraceSource LogOptions::test_source() const {
  TraceSource source{trace.files, trace.where};
  source.files.paths = test;
  return source;
}

}  // namespace lpcheck
