#include "frontends/commands/declaration/shared_options.hpp"
#include "frontends/commands/declaration/training_options.hpp"
#include "frontends/commands/train/output.hpp"
#include "frontends/report/layout.hpp"
#include "frontends/workflows/train.hpp"
#include "lib/policy/architectures.hpp"
#include "lib/support/error.hpp"
#include "lib/support/text.hpp"

namespace lpcheck {
namespace {

class TrainJob : public Job {
 public:
  TrainJob()
      : Job({.name = "train",
             .summary = "Train a policy with PPO or, for driving, by imitation",
             .example = "--env pendulum --arch ncp -o ncp.policy",
             .works_in_place = true}) {
    options()
        .add("arch", "ARCH", architecture_, "The network")
        .one_of({kArchitectures.begin(), kArchitectures.end()})
        .required();
    add_output(options(), "OUT.policy", output_, "The policy to write").required();
    training_.declare(options());
    options().add("seed", "N", seed_, "The same seed gives the same policy");
    options().add("episodes", "N", episodes_, "Fresh episodes to judge it on " + default_evaluation_episodes());
    options().flag("resume", request_.resume, "Go on from OUT.policy.checkpoint, to the result of an unbroken run");
    options().add("checkpoint-every", "SECONDS", request_.checkpoint_seconds, "How often to save the checkpoint");
  }

 private:
  JobResult run(const Console& console) override {
    const Task task = training_.task();
    const EpisodePlan evaluation{.episodes = episodes_.value_or(task.evaluation_episodes)};
    if (evaluation.episodes == 0) refuse("--episodes must be at least 1");
    request_.output = output_.value();
    request_.settings = training_.settings();
    request_.settings.architecture = architecture_;
    request_.settings.seed = seed_;
    if (console.progress) request_.progress = [&](const TrainingProgress& progress) { show(progress, console); };

    const PolicyFile file = own_policy(printable(request_.output), train(task, request_));
    const Estimate mean_return = mean_of(episode_returns(file.policy, task, evaluation), 0);
    return described(std::make_shared<TrainedPolicy>(
        TrainedPolicy{request_.output, file.policy, bind_to_task(file, task), evaluation.episodes, mean_return}));
  }

  void show(const TrainingProgress& progress, const Console& console) {
    if (progress.mean_return) last_return_ = progress.mean_return;
    console.progress(fmt::format("{} of {} steps, {}", with_commas(progress.steps), with_commas(progress.total_steps),
                                 progress.error ? "error in the teacher's actions " + decimals(progress.error, 3)
                                                : "return while exploring " + decimals(last_return_, 0)),
                     progress.steps, progress.total_steps);
  }

  TrainingOptions training_;
  TrainRequest request_;
  std::optional<std::string> output_;
  std::string architecture_;
  std::uint64_t seed_ = 0;
  std::optional<std::uint64_t> episodes_;
  /// A batch in which no episode ends has none of its own.
  std::optional<double> last_return_;
};

}  // namespace

std::unique_ptr<Job> train_job() { return std::make_unique<TrainJob>(); }

}  // namespace lpcheck
