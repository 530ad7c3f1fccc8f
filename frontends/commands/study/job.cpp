#include <fmt/format.h>

#include <filesystem>
#include "frontends/commands/declaration/shared_options.hpp"
#include "frontends/commands/declaration/training_options.hpp"
#include "frontends/commands/study/output.hpp"
#include "frontends/report/layout.hpp"
#include "lib/support/text.hpp"

namespace lpcheck {
namespace {

class StudyJob : public Job {
 public:
  StudyJob()
      : Job({.name = "study",
             .summary = "Train and measure architectures over several seeds",
             .example = "--env pendulum -o study",
             .works_in_place = true}) {
    add_output(options(), "DIR", directory_,
               "Keeps the policies; the same command goes on from them (default study-ENV)");
    options().add("archs", "ARCH,...", request_.architectures, "The architectures (default: all)");
    options().add("seeds", "N", request_.seeds, "Runs of each");
    options().add("first-seed", "N", request_.first_seed, "The seed of the first run; the others count on from it");
    options().add("conditions", "NAME,...", request_.conditions,
                  "For driving, also drive under each of these, and under all: " + join(condition_names(), ", "));
    options().add("episodes", "N", episodes_,
                  "Episodes to fit on, and as many to score " + default_evaluation_episodes());
    training_.declare(options());
    add_timeout(options(), request_.timeout);
  }

  [[nodiscard]] std::optional<double> time_limit() const override { return request_.timeout; }

 private:
  JobResult run(const Console& console) override {
    request_.settings = training_.settings();
    const Task task = training_.task();
    request_.episodes = episodes_.value_or(task.evaluation_episodes);
    request_.directory = directory_.value_or("study-" + std::filesystem::path(task.name).stem().string());
    if (console.note) {
      request_.progress = [&](const std::string& name, double mean_return) {
        console.note(fmt::format("{}: return {}", name, decimals(mean_return, return_places(mean_return, 0))));
      };
    }
    const auto found = std::make_shared<StudyResult>(study(task, request_));
    return described(found, found->status);
  }

  TrainingOptions training_;
  StudyRequest request_;
  std::optional<std::string> directory_;
  std::optional<std::uint64_t> episodes_;
};

}  // namespace

std::unique_ptr<Job> study_job() { return std::make_unique<StudyJob>(); }

}  // namespace lpcheck
