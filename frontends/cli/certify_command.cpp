#include "frontends/cli/network_options.hpp"
#include "frontends/io/read_files.hpp"
#include "frontends/reports/certificate.hpp"

namespace lpcheck::cli {
namespace {

class CertifyCommand : public WithNetwork<Command> {
 public:
  CertifyCommand()
      : WithNetwork("certify", "Prove how much of a box of states makes a network's rules conflict",
                    "policy.lp --policy policy.onnx --box 'x=-1:1,y=0:2' --max-conflict-volume 0.3") {
    add("PROGRAM", "PROGRAM", program_, "A .lp or .lpb file").required();
    add_network_options("A feed-forward .policy or .onnx file").required();
    add_trace(request_.trace, "Steps that the network must reproduce before anything is proved");
    add("--gap", "G", request_.gap, "Stop at a bracket this wide (default 0.001, or one that decides the limit)");
    add("--timeout", "SECONDS", request_.timeout,
        "Stop then, with bounds that are wider and still proved (default 60)");
    add("--max-conflict-volume", "R", request_.max_conflict_volume,
        "Pass only if the share is proved to be at most this");
    add(
        "--allow", "KINDS", "Demote findings to notes: uncovered, vacuous",
        [this](const std::string& kinds) { request_.allow.push_back(kinds); }, Option::Count::kRepeated);
    add("--top", "N", pairs_, "How many pairs of rules to list (default 20, or 5,000 in JSON)");
    add("-o,--output", "OUT.lp", output_, "Write the proved box of each \"when\" line as a program");
  }

  [[nodiscard]] std::optional<double> time_limit() const override { return request_.timeout; }

  Status run() override {
    if (output_) require_program_path(*output_);
    const ProgramFile file = load_program(program_);
    request_.network = network_request().value_or(NetworkRequest());
    if (output_) ReadFiles::protect_from(*output_);
    const CertifyResult result = certify(file, request_);
    warn(result.scope.warnings());
    if (output_) save_program(proved_program(file.program, result.scope, result.bounds), *output_);
    (output_ == "-" ? tell : emit)(wants_json() ? json_text(result, pairs_)
                                                : to_text(result, output_ != "-" && use_colour(), pairs_));
    return result.status;
  }

 private:
  std::string program_;
  CertifyRequest request_;
  std::optional<std::string> output_;
  std::optional<std::size_t> pairs_;
};

}  // namespace

void add_certify_command(Commands& commands) { commands.push_back(std::make_unique<CertifyCommand>()); }

}  // namespace lpcheck::cli
