#include <algorithm>
#include "frontends/commands/declaration/shared_options.hpp"
#include "frontends/commands/record/output.hpp"
#include "frontends/report/binding.hpp"
#include "lib/support/error.hpp"

namespace lpcheck {
namespace {

class RecordJob : public Job {
 public:
  RecordJob()
      : Job({"record", "Write a trace of a policy's states and responses", "policy.onnx --env pendulum -o train.csv"}) {
    driven_.declare(options());
    add_output(options(), "OUT.csv", output_, "The trace to write; - is standard output");
    add_trace(options(), trace_, "Take the states from a trace instead");
    options().add("sample", "N", samples_, "Draw N states from --box instead");
    options()
        .add("box", "x=LOW:HIGH,...", driven_.policy.box, "The states' ranges; one without a name is for all others")
        .as(Option::Type::kMapping);
    add_state_mapping(options(), driven_.policy.mapping, "COLS",
                      "The state's columns, in the order of the network's inputs");
    options().flag("list-layers", lists_layers_, "Only list the layers that could be interpreted");
    take_projects_log(options());
  }

 private:
  JobResult run(const Console& /*console*/) override {
    if (!lists_layers_) validate();
    NetworkRequest network = driven_.policy.load_for(driven_.environment).value();
    if (lists_layers_) {
      const auto file = std::make_shared<PolicyFile>(std::move(network.policy));
      JobResult result = described(file, layers_text, layers_json);
      result.warnings = file->binding.cautions;
      AssumptionLog::note(file->binding.assumptions);
      return result;
    }

    CsvSink sink(*output_);
    const auto summary = std::make_shared<RecordSummary>(record(network, sink));
    sink.commit();
    JobResult result = described(
        summary, [path = *output_](const RecordSummary& all) { return to_text(all, path); },
        [path = *output_](const RecordSummary& all) { return to_json(all, path); });
    result.warnings = summary->binding.warnings();
    if (std::ranges::count(summary->episodes.endings, Ending::kUnstable) > 0) result.status = Status::kFail;
    result.is_aside = output_ == "-";
    return result;
  }

  [[nodiscard]] RecordSummary record(const NetworkRequest& network, RecordSink& sink) const {
    if (trace_.given()) return record_states(network, trace_, sink);
    if (samples_) return record_samples(network, *samples_, driven_.plan.seed, sink);
    const Task task = driven_.task_for(network);
    require_own_states(network, task);
    return record_episodes(network.policy, task, driven_.plan, sink);
  }

  void validate() const {
    const PolicyOption& policy = driven_.policy;
    if (!output_) refuse("--output is required, unless --list-layers is given");
    if ((trace_.given() ? 1 : 0) + (samples_ ? 1 : 0) +
            (driven_.environment.named || driven_.environment.model ? 1 : 0) >
        1)
      refuse("give only one of --env (or --model), --trace and --sample");
    if (!driven_.conditions.empty() && (trace_.given() || samples_))
      refuse("--conditions is for an environment, and does not go with --trace or --sample");
    if ((policy.box && !samples_) || (trace_.where && !trace_.given()))
      refuse("--box goes with --sample, and --where with --trace");
  }

  EpisodeOptions driven_;
  std::optional<std::string> output_;
  TraceSource trace_;
  std::optional<std::uint64_t> samples_;
  bool lists_layers_ = false;
};

}  // namespace

std::unique_ptr<Job> record_job() { return std::make_unique<RecordJob>(); }

}  // namespace lpcheck
