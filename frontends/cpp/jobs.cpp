// The functions that have structures for their options. Each hands its fields to run_command().

#include "lpcheck/jobs.hpp"

#include <algorithm>
#include <nlohmann/json.hpp>

#include "lib/support/text.hpp"
#include "lpcheck/commands.hpp"
#include "solver/check/gates.hpp"

namespace lpcheck::api {
namespace {

class Arguments {
 public:
  template <typename Value>
  Arguments& with(std::string name, const Value& value) {
    list_.push_back({std::move(name), value});
    return *this;
  }
  template <typename Value>
  Arguments& with(std::string name, const std::optional<Value>& value) {
    return value ? with(std::move(name), *value) : *this;
  }
  Arguments& with(const std::string& name, const std::vector<std::string>& values) {
    for (const std::string& value : values) with(name, value);
    return *this;
  }

  [[nodiscard]] Result run(const std::string& command) const { return run_command(command, list_); }

 private:
  std::vector<Argument> list_;
};

Arguments check_arguments(const Program& program, const CheckOptions& options) {
  Arguments arguments;
  arguments.with("program", program).with("trace", options.trace).with("allow", options.allow);
  arguments.with("baseline", options.baseline).with("config", options.config).with("top", options.top);
  arguments.with("timeout", options.timeout).with("proofs", options.proofs);
  // A field that was left alone must not override the configuration file.
  if (options.seed != CheckOptions().seed) arguments.with("seed", options.seed);
  if (options.engine != CheckOptions().engine) arguments.with("engine", options.engine);

  std::vector<std::string> gates;
  for (const Gate& gate : all_gates()) gates.emplace_back(gate.name);
  for (const auto& [name, limit] : options.gates) {
    if (std::ranges::count(gates, name) == 0) throw Error("unknown gate " + quote(name) + suggestion(name, gates));
    arguments.with(name, limit);
  }
  return arguments;
}

void add_reachable(Arguments& arguments, const Reachable& reachable) {
  arguments.with("env", reachable.env).with("plant", reachable.plant).with("horizon", reachable.horizon);
}

Arguments verify_arguments(const VerifyOptions& options) {
  Arguments arguments;
  arguments.with("runs", options.runs).with("seed", options.seed).with("envelope", options.envelope);
  arguments.with("proofs", options.proofs).with("check_proofs", options.check_proofs);
  arguments.with("network", options.network).with("trace", options.trace).with("program", options.program);
  arguments.with("history", options.history).with("env", options.env).with("trajectory", options.trajectory);
  return arguments.with("timeout", options.timeout).with("gap", options.gap).with("violations", options.violations);
}

}  // namespace

std::optional<double> Result::number(const std::string& pointer) const {
  try {
    const nlohmann::json value = nlohmann::json::parse(json()).at(nlohmann::json::json_pointer(pointer));
    return value.is_null() ? std::nullopt : std::optional(value.get<double>());
  } catch (const nlohmann::json::exception&) {
    throw Error("the result has no number at " + quote(pointer));
  }
}

Result extract(const Trace& trace, const ExtractOptions& options) {
  Arguments arguments;
  arguments.with("trace", trace).with("state", options.state).with("neurons", options.neurons);
  arguments.with("max_depth", options.max_depth)
      .with("min_leaf", options.min_leaf)
      .with("ccp_alpha", options.ccp_alpha);
  if (options.relative_alpha) arguments.with("relative_alpha", true);
  arguments.with("ranges", options.ranges).with("conflict_rate", options.conflict_rate).with("shape", options.shape);
  return arguments.with("episodes", options.episodes)
      .with("seed", options.seed)
      .with("timeout", options.timeout)
      .run("extract");
}

Result check(const Program& program, const CheckOptions& options) {
  return check_arguments(program, options).run("check");
}

Result report(const Program& program, const CheckOptions& options, const std::optional<Network>& network) {
  return check_arguments(program, options).with("network", network).run("report");
}

Result metrics(const Program& program, const Trace& trace, const MetricsOptions& options) {
  Arguments arguments;
  arguments.with("program", program).with("trace", trace).with("seed", options.seed);
  return arguments.with("timeout", options.timeout).with("engine", options.engine).run("metrics");
}

Result query(const Program& program, const std::string& formula, const QueryOptions& options) {
  Arguments arguments;
  arguments.with("program", program).with("formula", formula).with("implies", options.implies);
  arguments.with("trace", options.trace).with("network", options.network).with("witnesses", options.witnesses);
  add_reachable(arguments.with("history", options.history), options.reachable);
  return arguments.with("timeout", options.timeout).with("rows", options.rows).run("query");
}

Result explain(const Program& program, const ExplainOptions& options) {
  Arguments arguments;
  arguments.with("program", program)
      .with("response", options.response)
      .with("at", options.at)
      .with("trace", options.trace);
  return arguments.with("resolve", options.resolve)
      .with("prove-best", options.prove_best)
      .with("timeout", options.timeout)
      .run("explain");
}

Result certify(const Program& program, const Network& network, const CertifyOptions& options) {
  Arguments arguments;
  arguments.with("program", program).with("network", network).with("trace", options.trace).with("gap", options.gap);
  arguments.with("timeout", options.timeout).with("max_conflict_volume", options.max_conflict_volume);
  add_reachable(arguments.with("history", options.history), options.reachable);
  return arguments.with("allow", options.allow).with("top", options.top).run("certify");
}

Result verify(const Program& specification, const VerifyOptions& options) {
  return verify_arguments(options).with("spec", specification).run("verify");
}

Result verify(const std::string& specification, const VerifyOptions& options) {
  return verify_arguments(options).with("spec", specification).run("verify");
}

}  // namespace lpcheck::api
