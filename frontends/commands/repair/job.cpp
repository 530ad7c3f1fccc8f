#include <fmt/format.h>

#include "frontends/commands/declaration/learning_options.hpp"
#include "frontends/commands/repair/output.hpp"

namespace lpcheck {
namespace {

class RepairJob : public Job {
 public:
  RepairJob()
      : Job({"repair", "Fine-tune a policy until its requirements are proved, or its rules agree",
             "policy.onnx --env pendulum --require requirements.lp -o repaired.onnx", kVerdictFormats}) {
    learning_.declare(options(), "A feed-forward .policy or .onnx file");
    add_output(options(), "OUT", output_, "The repaired .policy or .onnx file").required();
    specification_.declare(options(), "require", "SPEC.lp", "Requirements that verify must prove");
    options().flag("shield", request_.shields, "Append limits on the actions and their rates, in place of training");
    options().add("max-conflict-rate", "R", request_.goals.max_conflict_rate,
                  "The most that rules fitted afresh may conflict");
    options().add("min-return", "R", request_.goals.min_return,
                  "The least mean return that the repaired policy may earn (default: it may lose a tenth)");
    options().add("rounds", "N", request_.rounds, "The most rounds of training");
    options().add("learning-rate", "R", request_.learning_rate,
                  "Adam's first rate in each round (default: by the network's size)");
    learning_.policy.declare_box(
        options(),
        "The states' ranges (default: the requirements' or the task's); trace accepts the log's extent for the others");
    add_tree_options(options(), request_.extraction);
    add_timeout(options(), timeout_,
                fmt::format("For the last proof of each requirement (default: {})", kSecondsForNetwork));
    options().find("require")->from_project(nullptr, "requirements");
    for (const char* name : {"box", "max-conflict-rate", "min-return"}) options().find(name)->from_project();
  }

 private:
  JobResult run(const Console& console) override {
    learning_.fill(request_, request_.shields ? LearningOptions::Sources::kAny : LearningOptions::Sources::kOneOrBoth);
    if (specification_.given()) request_.goals.specification = specification_.load_with_or_without_neurons();
    request_.output = output_.value();
    request_.timeout = timeout_.value_or(kSecondsForNetwork);
    request_.note = console.note;
    if (request_.simulator && !options().is_given("ccp-alpha"))
      request_.extraction.tree.alpha = request_.simulator->ccp_alpha.value_or(request_.extraction.tree.alpha);

    return {document_of(std::make_shared<const RepairResult>(repair(request_)))};
  }

  LearningOptions learning_;
  ProgramOption specification_;
  RepairRequest request_;
  std::optional<std::string> output_;
  std::optional<double> timeout_;
};

}  // namespace

std::unique_ptr<Job> repair_job() { return std::make_unique<RepairJob>(); }

}  // namespace lpcheck
