#include <fmt/format.h>

#include "frontends/commands/certify/output.hpp"
#include "frontends/commands/declaration/plant_option.hpp"
#include "frontends/commands/declaration/shared_options.hpp"
#include "grammar/parser.hpp"
#include "grammar/printer.hpp"
#include "lib/support/text.hpp"
#include "solver/verify/proved_program.hpp"

namespace lpcheck {
namespace {

class CertifyJob : public Job {
 public:
  CertifyJob()
      : Job({"certify", "Prove how much of a box of states makes a network's rules conflict",
             "policy.lp --policy policy.onnx --box 'x=-1:1,y=0:2' --max-conflict-volume 0.3", kVerdictFormats}) {
    program_.declare(options());
    policy_.declare(options(), "A .policy or .onnx file").required();
    policy_.declare_states(options());
    policy_.declare_history(options());
    plant_.declare(options());
    add_trace(options(), request_.trace, "Steps that the network must reproduce before anything is proved");
    options().add("gap", "G", request_.gap,
                  fmt::format("Stop at a bracket this wide (default {}, or one that decides the limit)", kDefaultGap));
    add_timeout(options(), request_.timeout,
                fmt::format("Stop then, with bounds that are wider and still proved (default {})", kSecondsForNetwork));
    options().add("max-conflict-volume", "R", request_.max_conflict_volume,
                  "Pass only if the share is proved to be at most this");
    add_allow(options(), request_.allow, "uncovered, vacuous");
    options().add("top", "N", pairs_,
                  fmt::format("How many pairs of rules to list (default {}, or {} in JSON)", kPairsShown,
                              with_commas(kPairsListed)));
    add_output(options(), "OUT.lp", output_, "Write the proved box of each \"when\" line as a program");
    for (const char* name : {"policy", "box"}) options().find(name)->from_project();
  }

  [[nodiscard]] std::optional<double> time_limit() const override { return request_.timeout; }

 private:
  JobResult run(const Console& console) override {
    if (output_) require_program_path(*output_);
    const ProgramFile file = program_.load();
    request_.plant = plant_.load();
    request_.network = policy_.load().value();
    const auto found = std::make_shared<CertifyResult>(certify(file, request_));
    Program proved = proved_program(file.program, found->scope, found->bounds);
    keep_open(proved);
    if (output_) save_program(proved, *output_);

    JobResult result =
        judged(described(
                   found, [pairs = pairs_](const CertifyResult& all) { return '\n' + to_text(all, pairs); },
                   [pairs = pairs_](const CertifyResult& all) { return to_json(all, pairs); }),
               found->status, file.name, verdict_sentence(*found));
    result.warnings = found->scope.binding.warnings();
    // Reading its own text gives each statement its line. The command line has no use for that.
    if (!console.print) result.program = {"proved program", parse_program(print(proved), "proved program")};
    result.is_aside = output_ == "-";
    return result;
  }

  ProgramOption program_;
  PolicyOption policy_;
  PlantOption plant_;
  CertifyRequest request_;
  std::optional<std::string> output_;
  std::optional<std::size_t> pairs_;
};

}  // namespace

std::unique_ptr<Job> certify_job() { return std::make_unique<CertifyJob>(); }

}  // namespace lpcheck
