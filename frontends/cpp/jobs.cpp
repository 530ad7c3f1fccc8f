#include "lpcheck/jobs.hpp"

#include <nlohmann/json.hpp>

#include "frontends/cpp/access.hpp"
#include "frontends/formats/stored/gate_files.hpp"
#include "frontends/inputs/shards/shards.hpp"
#include "frontends/reports/binding.hpp"
#include "frontends/reports/certificate.hpp"
#include "frontends/reports/ci_formats.hpp"
#include "frontends/reports/html.hpp"
#include "frontends/reports/json.hpp"
#include "frontends/reports/step_lines.hpp"
#include "frontends/reports/text.hpp"
#include "grammar/printer.hpp"
#include "lib/support/text.hpp"

namespace lpcheck::api {
namespace {

Status public_status(lpcheck::Status status) {
  return status == lpcheck::Status::kPass   ? Status::kPass
         : status == lpcheck::Status::kFail ? Status::kFail
                                            : Status::kUndecided;
}

template <typename Found>
Result rendered(const Found& found, lpcheck::Status status) {
  return {public_status(status), {{"text", to_text(found)}, {"json", json_text(found)}}};
}

Result rendered_check(const CheckResult& found) {
  Result result = rendered(found, found.status);
  result.formats.insert(
      {{"junit", to_junit(found)}, {"sarif", to_sarif(found, version())}, {"markdown", to_markdown(found)}});
  return result;
}

const ProgramFile& file_of(const Program& program) { return Access::data(program).file; }

std::optional<NetworkRequest> request_of(const std::optional<Network>& network) {
  return network ? std::optional(Access::data(*network).request) : std::nullopt;
}

TraceSource local_source(const std::optional<Trace>& trace) {
  if (trace && Access::data(*trace).runner) refuse("only extract, check and metrics take a trace of shards");
  return trace ? Access::data(*trace).source : TraceSource();
}

/// `where` is the filter if the trace has none of its own.
TraceSource any_source(const std::optional<Trace>& trace, const std::optional<std::string>& where = {}) {
  if (!trace) return {};
  const auto& [source, count, runner] = Access::data(*trace);
  if (!runner) return source;
  auto shards = std::make_shared<Shards>(count, runner, source.where ? source.where : where);
  return {.where = source.where, .tables = shards->headers(), .shards = shards};
}

/// Each file or table as a shard that this process reads.
std::shared_ptr<Shards> shards_here(const TraceSource& source) {
  std::vector<TraceSource> parts;
  const FilteredTrace opened = open_trace({source.files, {}, source.tables}, {}, Passes::kSeveral);
  for (const auto& table : opened.trace.tables())
    parts.push_back({.files = {.drop_missing = source.files.drop_missing}, .tables = {table}});
  const auto run = [parts](const std::vector<std::string>& jobs,
                           const std::function<void(const std::string&)>& accept) {
    for (std::size_t i = 0; i < jobs.size(); ++i) accept(run_shard_job(parts[i], jobs[i]));
  };
  return std::make_shared<Shards>(parts.size(), run, source.where);
}

SolverOptions solver_options(std::optional<double> timeout, const std::string& engine) {
  if (engine != "auto" && engine != "z3") refuse("the engine is auto or z3, not {}", quote(engine));
  return {timeout, engine == "z3" ? Engine::kZ3 : Engine::kAuto};
}

/// Without its trace.
CheckRequest check_request(const CheckOptions& options) {
  CheckRequest request{.gates = {.allow = options.allow, .baseline = options.baseline},
                       .solver = solver_options(options.timeout, options.engine),
                       .seed = options.seed};
  request.commonest = options.top.value_or(request.commonest);
  std::vector<std::string> names;
  for (const GateInfo& gate : kGates) names.emplace_back(gate.name);
  for (const auto& [name, limit] : options.gates) {
    const auto* gate = std::ranges::find(kGates, name, &GateInfo::name);
    if (gate == kGates.end()) refuse("unknown gate {}{}", quote(name), suggestion(name, names));
    if (!std::isfinite(limit)) refuse("{}: expected a number, found {}", name, limit);
    request.gates.limits[gate->gate] = limit;
  }
  if (options.config) request.gates.fill_in_from(load_gate_settings(*options.config));
  return request;
}

Result explain_each_step(const Program& program, const ExplainOptions& options) {
  if (options.response || options.at) refuse("a trace does not go with responses or a state");
  Analysis analysis(file_of(program), {options.timeout});
  Explainer explainer(analysis, options.resolve);
  StepLines lines(analysis.program(), StepLines::Format::kJson, options.resolve);
  std::string steps;
  const ExplainSummary summary = explain_trace(
      explainer, local_source(options.trace), {[&](const StepExplanation& step) { lines.append(step, steps); }, [] {}});
  return {public_status(summary.status), {{"text", to_text(summary, options.resolve)}, {"jsonl", std::move(steps)}}};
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
  return with_public_errors([&] {
    ExtractRequest request{any_source(trace),
                           options.state,
                           options.neurons,
                           {.relative_alpha = options.relative_alpha, .ranges = options.ranges},
                           options.timeout};
    TreeOptions& tree = request.options.tree;
    tree.max_depth = options.max_depth.value_or(tree.max_depth);
    tree.min_leaf = options.min_leaf.value_or(tree.min_leaf);
    tree.alpha = options.ccp_alpha.value_or(tree.alpha);
    if (request.trace.shards && !options.episodes)
      refuse("trees are fitted in one process: say how many episodes to fit on");
    if (options.episodes && !request.trace.shards) request.trace.shards = shards_here(request.trace);
    const ExtractResult found =
        options.episodes ? extract_from_sample(request, *options.episodes, options.seed) : lpcheck::extract(request);
    Result result = rendered(found, lpcheck::Status::kPass);
    result.program = Access::program({"program", found.extraction.program});
    result.warnings = found.warnings;
    return result;
  });
}

Result check(const Program& program, const CheckOptions& options) {
  return with_public_errors([&] {
    CheckRequest request = check_request(options);
    request.trace = any_source(options.trace, request.gates.where);
    return rendered_check(lpcheck::check(file_of(program), request));
  });
}

Result report(const Program& program, const CheckOptions& options, const std::optional<Network>& network) {
  return with_public_errors([&] {
    CheckRequest request = check_request(options);
    request.trace = local_source(options.trace);
    const ReportResult found = lpcheck::report(file_of(program), request, request_of(network));
    Result result = rendered_check(found.check);
    result.formats["html"] = to_html(found);
    result.formats["json"] = json_text(found);
    if (found.binding) {
      result.formats["text"].insert(0, binding_text(*found.binding) + '\n');
      result.warnings = found.proved ? found.proved->scope.warnings() : found.binding->warnings();
    }
    return result;
  });
}

Result metrics(const Program& program, const Trace& trace, const MetricsOptions& options) {
  return with_public_errors([&] {
    const MetricsResult found = lpcheck::metrics(file_of(program), any_source(trace),
                                                 solver_options(options.timeout, options.engine), options.seed);
    return rendered(found, found.measurement.undecided() ? lpcheck::Status::kUndecided : lpcheck::Status::kPass);
  });
}

Result query(const Program& program, const std::string& formula, const QueryOptions& options) {
  return with_public_errors([&] {
    const QueryResult found = lpcheck::query(file_of(program), {formula,
                                                                options.implies,
                                                                options.witnesses,
                                                                local_source(options.trace),
                                                                options.timeout,
                                                                {},
                                                                request_of(options.network)});
    Result result = rendered(found, found.status());
    if (found.scope) result.warnings = found.scope->warnings();
    return result;
  });
}

Result explain(const Program& program, const ExplainOptions& options) {
  return with_public_errors([&] {
    if (options.trace) return explain_each_step(program, options);
    const ExplainResult found =
        lpcheck::explain(file_of(program), {options.response, options.at, options.resolve, {options.timeout}});
    return rendered(found, found.explanation.status);
  });
}

Result certify(const Program& program, const Network& network, const CertifyOptions& options) {
  return with_public_errors([&] {
    const ProgramFile& file = file_of(program);
    const CertifyResult found =
        lpcheck::certify(file, {Access::data(network).request, local_source(options.trace), options.gap,
                                options.timeout, options.max_conflict_volume, options.allow});
    return Result{public_status(found.status),
                  {{"text", to_text(found, false, options.top)}, {"json", json_text(found, options.top)}},
                  Program::parse(print(proved_program(file.program, found.scope, found.bounds)), "proved program"),
                  found.scope.warnings()};
  });
}

}  // namespace lpcheck::api
