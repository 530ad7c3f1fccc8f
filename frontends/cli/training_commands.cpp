#include <fmt/core.h>
#include <unistd.h>

#include "frontends/cli/command.hpp"
#include "frontends/reports/layout.hpp"
#include "frontends/reports/policies.hpp"
#include "lib/policy/architectures.hpp"
#include "lib/support/error.hpp"
#include "lib/support/text.hpp"

namespace lpcheck::cli {
namespace {

/// A command that trains, from a preset and the flags that override it.
class TrainingCommand : public Command {
 protected:
  using Command::Command;

  /// It reads its checkpoint, and then replaces it.
  [[nodiscard]] bool works_in_place() const override { return true; }

  void add_training_options() {
    add("--env", "ENV", environment, "The task").one_of(task_names()).required();
    add("--model", "MODEL.xml", options_.model, "For halfcheetah: your own MJCF file in place of the bundled model");
    add("--camera", "HxW", options_.camera, "For driving: the image's size (default 24x40; the paper's 200x320)");
    add("--preset", "PRESET", preset_, "Our settings, or those of the paper").one_of({"default", "paper"});
    add("--steps", "N", steps_, "Steps of experience, rounded up to whole batches");
    add("--learning-rate", "R", learning_rate_, "Adam's first rate");
    add("--features", "N", features_, "A dense layer of this size first; 0 for none (default 0; halfcheetah 256)");
    add("--inter", "N", inter_,
        "The layer before the cell, or an NCP's interneurons (default 10; halfcheetah and driving 20)");
    add("--hidden", "N", hidden_, "The interpreted layer (default 4; halfcheetah 10, driving 8)");
    add("--wiring", "A,B,C,D", wiring_,
        "An NCP's sensory fan-out, inter fan-out, recurrent synapses and motor fan-in (default 4,3,2,3; "
        "halfcheetah and driving 4,5,6,4)");
  }

  [[nodiscard]] TrainingSettings settings() const {
    TrainingSettings chosen = TrainingSettings::preset(preset_, environment);
    chosen.steps = steps_.value_or(chosen.steps);
    if (learning_rate_) {
      chosen.learning_rate = *learning_rate_;
      chosen.ncp_rate_factor = 1;
    }
    NetworkSizes& sizes = chosen.sizes;
    sizes.features = features_.value_or(sizes.features);
    sizes.inter = inter_.value_or(sizes.inter);
    sizes.neurons = hidden_.value_or(sizes.neurons);
    if (wiring_.empty()) return chosen;
    if (wiring_.size() != 4) refuse("--wiring takes four numbers, such as 4,3,2,3");
    sizes = {sizes.features, sizes.inter, sizes.neurons, wiring_[0], wiring_[1], wiring_[2], wiring_[3]};
    return chosen;
  }

  [[nodiscard]] Task chosen_task() const {
    TaskOptions options = options_;
    if (preset_ == "paper" && find_task(environment).camera && !options.camera) options.camera = "200x320";
    return make_task(environment, options);
  }

  std::string environment;
  std::optional<std::uint64_t> episodes;

 private:
  TaskOptions options_;
  std::string preset_ = "default";
  std::optional<std::uint64_t> steps_;
  std::optional<double> learning_rate_;
  std::optional<std::uint64_t> features_;
  std::optional<std::uint64_t> inter_;
  std::optional<std::uint64_t> hidden_;
  std::vector<std::uint64_t> wiring_;
};

/// One line that is rewritten on a terminal; elsewhere, a line for each tenth of the way.
class ProgressLine {
 public:
  void operator()(const TrainingProgress& progress) {
    if (progress.mean_return) mean_return_ = progress.mean_return;
    const std::uint64_t tenths = 10 * progress.steps / progress.total_steps;
    const std::string line =
        fmt::format("{} of {} steps, {}", with_commas(progress.steps), with_commas(progress.total_steps),
                    progress.error ? "error in the teacher's actions " + decimals(progress.error, 3)
                                   : "return while exploring " + decimals(mean_return_, 0));
    if (isatty(STDERR_FILENO) != 0) {
      tell("\r\033[K" + line + (tenths == 10 ? "\n" : ""));
    } else if (std::exchange(tenths_, tenths) != tenths) {
      tell(line + '\n');
    }
  }

 private:
  std::optional<double> mean_return_;
  std::uint64_t tenths_ = 0;
};

class TrainCommand : public TrainingCommand {
 public:
  TrainCommand()
      : TrainingCommand("train", "Train a policy with PPO or, for driving, by imitation",
                        "--env pendulum --arch ncp -o ncp.policy") {
    add("--arch", "ARCH", architecture_, "The network")
        .one_of({kArchitectures.begin(), kArchitectures.end()})
        .required();
    add("-o,--output", "OUT.policy", request_.output, "The policy to write").required();
    add_training_options();
    add("--seed", "N", seed_, "The same seed gives the same policy (default 0)");
    add("--episodes", "N", episodes, "Fresh episodes to judge it on (default 100; halfcheetah and driving 20)");
    flag("--resume", request_.resume, "Go on from OUT.policy.checkpoint, to the result of an unbroken run");
    add("--checkpoint-every", "SECONDS", request_.checkpoint_seconds, "How often to save the checkpoint (default 5)");
  }

  Status run() override {
    const Task task = chosen_task();
    const EpisodePlan evaluation{.episodes = episodes.value_or(task.evaluation_episodes)};
    if (evaluation.episodes == 0) refuse("--episodes must be at least 1");
    request_.settings = settings();
    request_.settings.architecture = architecture_;
    request_.settings.seed = seed_;
    request_.progress = ProgressLine();
    const Policy policy = train(task, request_);
    const TrainedPolicy trained{request_.output, policy,
                                bind_to_task(own_policy(printable(request_.output), policy), task), evaluation.episodes,
                                mean_of(episode_returns(policy, task, evaluation), 0)};
    emit(wants_json() ? json_text(trained) : to_text(trained));
    return Status::kPass;
  }

 private:
  TrainRequest request_;
  std::string architecture_;
  std::uint64_t seed_ = 0;
};

class StudyCommand : public TrainingCommand {
 public:
  StudyCommand()
      : TrainingCommand("study", "Train and measure architectures over several seeds", "--env pendulum -o study") {
    add("-o,--output", "DIR", request_.directory,
        "Keeps the policies; the same command goes on from them (default study-ENV)");
    add("--archs", "ARCH,...", request_.architectures, "The architectures (default all six)");
    add("--seeds", "N", request_.seeds, "Runs of each (default 5)");
    add("--episodes", "N", episodes,
        "Episodes to fit on, and as many to score (default 100; halfcheetah and driving 20)");
    add_training_options();
    add_timeout(request_.timeout);
  }

  Status run() override {
    request_.settings = settings();
    const Task task = chosen_task();
    request_.episodes = episodes.value_or(task.evaluation_episodes);
    if (request_.directory.empty()) request_.directory = "study-" + environment;
    request_.progress = [](const std::string& name, double mean_return) {
      tell(fmt::format("{}: return {}\n", name, decimals(mean_return, return_places(mean_return, 0))));
    };
    const StudyResult result = study(task, request_);
    emit(wants_json() ? json_text(result) : to_text(result));
    return result.status;
  }

 private:
  StudyRequest request_;
};

}  // namespace

void add_training_commands(Commands& commands) {
  commands.push_back(std::make_unique<TrainCommand>());
  commands.push_back(std::make_unique<StudyCommand>());
}

}  // namespace lpcheck::cli
