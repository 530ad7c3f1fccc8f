#include <fmt/format.h>

#include "frontends/commands/declaration/shared_options.hpp"
#include "frontends/commands/diff/output.hpp"
#include "frontends/formats/stored/rule_policy_file.hpp"
#include "frontends/workflows/diff.hpp"
#include "lib/support/error.hpp"

namespace lpcheck {
namespace {

class DiffJob : public Job {
 public:
  DiffJob()
      : Job({"diff", "Compare two policies by their actions, or two programs by their rules",
             "old.onnx new.onnx --trace steps.csv --max-action-gap 0.1", kVerdictFormats}) {
    declare_side("old", "OLD", "A policy (.policy, .onnx or distilled rules) or a program (.lp or .lpb)", sides_[0]);
    declare_side("new", "NEW", "Another of the same kind", sides_[1]);
    add_trace(options(), request_.trace, "States at which to compare policies; for programs, the old one's steps");
    options()
        .add({"new-trace", "TRACE", "For programs: the new one's steps (default: the second of two --trace)",
              Option::Type::kTrace, [this](const Argument& value) { add_new_trace(value); }})
        .repeated();
    add_environment(options(), request_.environment, "What gives the states, and where to compare what the two earn");
    add_return_tolerance(options(), request_.max_return_loss);
    options().add("seed", "N", request_.seed, "The seed of the episodes");
    policy_.declare_states(options());
    options().find("state")->help =
        "The states in the order of the networks' inputs (default: the trace's or the box's)";
    options().find("box")->help =
        "The states over which to prove how far the actions differ (default without a trace: the task's)";
    policy_.declare_binding(options());
    policy_.declare_action_columns(options());
    options().add("new-action", "TENSOR", new_action_, "--action for NEW, if that differs");
    options().add("max-action-gap", "G", request_.max_action_gap,
                  "Fail if an action differs by more; for choices, if they differ at a larger share of the states");
    options().add("gap", "G", request_.gap,
                  "The widest bracket that will do; one on a gap is also narrowed to within 5%");
    add_timeout(
        options(), request_.timeout,
        fmt::format("Stop then, with what is proved so far (default {} on a box, otherwise none)", kSecondsForNetwork));
    take_projects_log(options());
  }

  [[nodiscard]] std::optional<double> time_limit() const override { return request_.timeout; }

 private:
  using Side = std::variant<ProgramFile, NetworkRequest>;

  void declare_side(const std::string& name, const std::string& placeholder, const std::string& help, Argument& side) {
    options()
        .add(
            {name, placeholder, help, Option::Type::kProgramOrPolicy, [&side](const Argument& value) { side = value; }})
        .positional();
  }

  void add_new_trace(const Argument& value) {
    if (const auto* path = std::get_if<std::string>(&value)) return new_trace_.files.paths.push_back(*path);
    new_trace_ = std::get<TraceSource>(value);
    if (new_trace_.shard_count > 0) refuse("only extract, check and metrics take a trace of shards");
  }

  [[nodiscard]] Side side_of(const ProgramFile& file) const {
    note_kept_open(file);
    if (!has_policy_block(file.program)) return file;
    return policy_.request_for(policy_of(file));
  }

  [[nodiscard]] Side load(std::size_t side) const {
    const Argument& value = sides_.at(side);
    if (const auto* program = std::get_if<ProgramFile>(&value)) return side_of(*program);
    const auto* path = std::get_if<std::string>(&value);
    if (path == nullptr) return policy_.request_for(value);
    InputFile file(*path);
    if (!is_policy_file(file)) return side_of(load_program(std::move(file)));
    // A .policy knows its roles, so beside an ONNX model the flags are for that one.
    BindingOptions binding =
        is_own_policy_file(file) ? BindingOptions{.layer = policy_.binding().layer} : policy_.binding();
    if (side == 1 && new_action_) binding.action = new_action_;
    return policy_.request_for(load_policy(std::move(file), *path, binding));
  }

  void refuse_options(std::initializer_list<const char*> names, std::string_view compared) const {
    for (const char* name : names) {
      if (options().is_given(name)) refuse("--{} does not apply to two {}", name, compared);
    }
  }

  JobResult run(const Console& /*console*/) override {
    Side before = load(0);
    Side after = load(1);
    if (before.index() != after.index()) refuse("one is a program and the other a policy; diff compares two of a kind");
    if (const auto* program = std::get_if<ProgramFile>(&before))
      return of_programs(*program, std::get<ProgramFile>(after));
    refuse_options({"new-trace"}, "policies, which are compared at the same states");
    const auto found = std::make_shared<PolicyComparison>(diff_policies(
        {std::get<NetworkRequest>(std::move(before)), std::get<NetworkRequest>(std::move(after))}, request_));
    JobResult result = judged(described(std::shared_ptr<PolicyDiff>(found)), found->status, found->bindings[1].policy,
                              verdict_sentence(*found));
    result.judges = found->judges();
    result.warnings = found->warnings();
    if (found->trial) add_trial(*found->trial, result);
    return result;
  }

  JobResult of_programs(const ProgramFile& before, const ProgramFile& after) {
    refuse_options({"env", "state", "observation", "box", "layer", "action", "action-scale", "inputs", "memory",
                    "no-batch", "new-action", "max-action-gap", "gap", "max-return-loss", "seed"},
                   "programs");
    TraceSource& trace = request_.trace;
    if (!trace.given()) {
      if (new_trace_.given() || trace.where) refuse("--new-trace and --where need --trace");
      const auto found = std::make_shared<DiffResult>(diff(before, after, request_.timeout));
      return judged(described(found), found->status, after.name);
    }
    if (!new_trace_.given() && trace.files.paths.size() == 2) {
      new_trace_.files.paths = {trace.files.paths.back()};
      trace.files.paths.pop_back();
    }
    if (new_trace_.tables.empty()) {
      TraceFiles files = trace.files;
      files.paths = new_trace_.files.paths;
      new_trace_.files = files;
    }
    if (!new_trace_.where) new_trace_.where = trace.where;
    const auto found = std::make_shared<RefitDiff>(diff_on_traces(before, after, trace, new_trace_));
    return judged(described(found), found->status, after.name, verdict_sentence(*found));
  }

  std::array<Argument, 2> sides_;
  PolicyOption policy_;
  std::optional<std::string> new_action_;
  PolicyDiffRequest request_;
  TraceSource new_trace_;
};

}  // namespace

std::unique_ptr<Job> diff_job() { return std::make_unique<DiffJob>(); }

}  // namespace lpcheck
