#include "frontends/commands/ablate/output.hpp"
#include "frontends/commands/ablate/paths.hpp"
#include "frontends/commands/declaration/shared_options.hpp"
#include "frontends/io/output_file.hpp"
#include "lib/support/error.hpp"

namespace lpcheck {
namespace {

class AblateJob : public Job {
 public:
  AblateJob()
      : Job({"ablate", "Silence neurons and see what the closed loop loses, or how far the actions move",
             "policy.onnx --env pendulum"}) {
    driven_.declare(options());
    options()
        .add_text("neurons", "z0,z1", "Silence these together; may repeat (default: each neuron in turn)",
                  [this](const std::string& list) { request_.sets.push_back(list); })
        .repeated();
    options().add("at", "VALUE", held_at_, "What a silenced neuron is held at").one_of({"zero", "mean"});
    program_.declare(options(), "program", "PROGRAM", "The rules to show (default: extracted from these episodes)");
    options()
        .add("plot", "OUT.svg", plot_, "For driving: draw the path of the first episode without each neuron")
        .as(Option::Type::kOutput);
    add_timeout(options(), request_.timeout);
    add_trace(options(), trace_, "Rank the neurons by how far the actions move on these states, with no simulator");
    add_state_mapping(options(), driven_.policy.mapping, "COLS",
                      "The state's columns, in the order of the network's inputs");
    options().flag("verbose", verbose_, "List every neuron and action");
    take_projects_log(options());
  }

  [[nodiscard]] std::optional<double> time_limit() const override { return request_.timeout; }

 private:
  JobResult run(const Console& /*console*/) override { return trace_.given() ? on_trace() : in_closed_loop(); }

  [[nodiscard]] JobResult on_trace() const {
    for (const char* name : {"env", "model", "conditions", "episodes", "seed", "program", "plot"}) {
      if (options().is_given(name)) refuse("--{} is for the closed loop, and does not go with --trace", name);
    }
    const NetworkRequest network = driven_.policy.load_for(driven_.environment).value();
    require_neurons_to_silence(network.policy);
    const EffectRequest request{request_.sets, held_at_ == "mean"};
    const Trace trace = open_log(network.policy, trace_);
    const auto found =
        std::make_shared<ActionEffects>(action_effects(bind_policy(network, {.log = &trace}), trace, request));
    return result_of(found);
  }

  template <typename Found>
  [[nodiscard]] JobResult result_of(const std::shared_ptr<Found>& found) const {
    JobResult result = described(
        found, [verbose = verbose_](const Found& all) { return to_text(all, verbose); },
        [](const Found& all) { return to_json(all); });
    result.warnings = found->binding.warnings();
    return result;
  }

  [[nodiscard]] JobResult in_closed_loop() {
    if (trace_.where) refuse("--where needs --trace");
    const NetworkRequest network = driven_.policy.load_for(driven_.environment).value();
    const Task task = driven_.task_for(network);
    require_own_states(network, task);
    request_.plan = driven_.plan;
    request_.at_mean = held_at_ == "mean";
    request_.paths = plot_.has_value();
    if (program_.given()) request_.program = program_.load();
    // Opened first, so that a picture that cannot be written is found before the work is done.
    std::optional<OutputFile> picture;
    if (plot_) picture.emplace(*plot_);
    const auto found = std::make_shared<AblateResult>(ablate(network.policy, task, request_));
    if (picture) {
      picture->write(paths_svg(*found));
      picture->commit();
    }

    JobResult result = result_of(found);
    if (!task.has_rewards) result.notes.emplace_back(kReturnWithoutRewards);
    result.is_aside = plot_ == "-";
    return result;
  }

  EpisodeOptions driven_;
  AblateRequest request_;
  std::string held_at_ = "zero";
  ProgramOption program_;
  std::optional<std::string> plot_;
  TraceSource trace_;
  bool verbose_ = false;
};

}  // namespace

std::unique_ptr<Job> ablate_job() { return std::make_unique<AblateJob>(); }

}  // namespace lpcheck
