#include "frontends/commands/declaration/learning_options.hpp"
#include "frontends/commands/distill/output.hpp"

namespace lpcheck {
namespace {

class DistillJob : public Job {
 public:
  DistillJob()
      : Job({"distill", "Turn a whole policy into rules that give its actions",
             "policy.onnx --env pendulum --leaves 16 -o rules.lp", kVerdictFormats}) {
    learning_.declare(options(), "The network to imitate: a feed-forward .policy or .onnx file");
    add_output(options(), "OUT.lp", request_.output, "The rules, which any command takes as a policy")
        .required(Option::Need::kOnCommandLine);
    options().add("leaves", "N", request_.tree.leaves, "The most rules");
    options().flag("constant", is_constant_, "Give each rule constant actions, in place of linear ones");
    options().add("rounds", "N", request_.rounds, "The most rounds in which the rules drive and are fitted again");
    options().add("min-return", "R", request_.min_return, "Fail if the rules' mean return is less");
    options().find("min-return")->from_project();
  }

 private:
  JobResult run(const Console& console) override {
    learning_.fill(request_);
    request_.tree.is_linear = !is_constant_;
    request_.note = console.note;

    const auto found = std::make_shared<DistillResult>(distill(request_));
    JobResult result{document_of(found)};
    result.program = found->file;
    return result;
  }

  LearningOptions learning_;
  DistillRequest request_;
  bool is_constant_ = false;
};

}  // namespace

std::unique_ptr<Job> distill_job() { return std::make_unique<DistillJob>(); }

}  // namespace lpcheck
