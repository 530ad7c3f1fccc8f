#include "frontends/io/output_file.hpp"
#include "frontends/jobs/ablate/output.hpp"
#include "frontends/jobs/ablate/paths.hpp"
#include "frontends/jobs/declaration/shared_options.hpp"

namespace lpcheck {
namespace {

class AblateJob : public Job {
 public:
  AblateJob() : Job({"ablate", "Silence neurons and see what the closed loop loses", "policy.onnx --env pendulum"}) {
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
  }

 private:
  JobResult run(const Console& /*console*/) override {
    const PolicyFile file = driven_.policy.load().value().policy;
    request_.plan = driven_.plan;
    request_.at_mean = held_at_ == "mean";
    request_.paths = plot_.has_value();
    if (program_.given()) request_.program = program_.load();
    // Opened first, so that a picture that cannot be written is found before the work is done.
    std::optional<OutputFile> picture;
    if (plot_) picture.emplace(*plot_);
    const auto found = std::make_shared<AblateResult>(ablate(file, driven_.task_for(file), request_));
    if (picture) {
      picture->write(paths_svg(*found));
      picture->commit();
    }

    JobResult result = job_result(found, Status::kPass);
    result.warnings = found->binding.warnings();
    result.is_aside = plot_ == "-";
    return result;
  }

  EpisodeOptions driven_;
  AblateRequest request_;
  std::string held_at_ = "zero";
  ProgramOption program_;
  std::optional<std::string> plot_;
};

}  // namespace

std::unique_ptr<Job> ablate_job() { return std::make_unique<AblateJob>(); }

}  // namespace lpcheck
