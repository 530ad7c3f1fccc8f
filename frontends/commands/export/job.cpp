#include <fmt/format.h>

#include "frontends/commands/declaration/alarm_options.hpp"
#include "frontends/commands/declaration/shared_options.hpp"
#include "frontends/formats/export/rule_export.hpp"
#include "frontends/formats/stored/rule_policy_file.hpp"
#include "frontends/io/output_file.hpp"
#include "frontends/report/json_values.hpp"
#include "frontends/workflows/monitor.hpp"
#include "grammar/statements.hpp"
#include "lib/support/error.hpp"
#include "lib/support/text.hpp"

namespace lpcheck {
namespace {

class ExportJob : public Job {
 public:
  ExportJob()
      : Job({"export", "Write a program's monitor as one C file, or distilled rules as C or ONNX",
             "calibrated.lp -o monitor.c"}) {
    rules_.declare(options(), "rules", "RULES", "A .lp or .lpb file: a calibrated program, or one with a policy block")
        .positional();
    add_output(options(), "OUT", output_, "Its ending picks the format: .onnx or .c").required();
    add_alarm_rate(options(), rate_);
  }

 private:
  JobResult run(const Console& /*console*/) override {
    const std::string output = output_.value();
    const bool is_c = has_extension(output, ".c");
    if (!is_c && !has_extension(output, ".onnx"))
      refuse("{}: the output's name must end in .onnx or .c", printable(output));
    const ProgramFile program = rules_.load_with_or_without_neurons();
    if (!program.program.neurons.empty() && statements_of(program.program, "policy").empty()) {
      if (!is_c) refuse("{} has no policy block to write as ONNX; its monitor is written as .c", program.name);
      return export_monitor(program, output);
    }
    if (options().is_given("false-alarms-per-hour") || options().is_given("period"))
      refuse("{} is a policy, and --false-alarms-per-hour and --period are for a monitor", program.name);
    const auto file = std::make_shared<PolicyFile>(policy_of(program));
    write_file(output, is_c ? c_function(*file->rules) : onnx_of_rules(file->policy));

    const auto text = [output](const PolicyFile& policy) {
      return fmt::format("{}: {}, whose inputs are {}\n{}", policy.name, counted(policy.rules->rules.size(), "rule"),
                         printable(abridge(policy.rules->states)), wrote_line(output));
    };
    const auto document = [output](const PolicyFile& policy) {
      return Json{{"input", policy.name},
                  {"output", printable(output)},
                  {"leaves", policy.rules->rules.size()},
                  {"states", policy.rules->states}};
    };
    return described(file, text, document);
  }

  [[nodiscard]] JobResult export_monitor(const ProgramFile& file, const std::string& output) const {
    const auto detector = std::make_shared<Detector>(write_monitor(file, rate_, output));
    std::vector<std::string> warnings;
    if (const std::optional<std::string> shortfall = detector->shortfall())
      warnings.push_back(fmt::format("{}: {}", file.name, *shortfall));
    const auto text = [output, name = file.name](const Detector& written) {
      const std::string what = written.basis() == Detector::Basis::kPlainRules
                                   ? "an interpreter"
                                   : fmt::format("a monitor for --false-alarms-per-hour {:g} at a --period of {:g} s",
                                                 written.rate().false_alarms_per_hour, written.rate().period);
      return fmt::format("{}: {}, over {} and {}\n{}", name, what, counted(written.rules().neurons(), "neuron"),
                         printable(abridge(written.rules().states(), 6)), wrote_line(output));
    };
    const auto document = [output, warnings, name = file.name,
                           neurons = file.program.neuron_names()](const Detector& written) {
      return Json{{"input", name},
                  {"output", printable(output)},
                  {"neurons", neurons},
                  {"states", written.rules().states()},
                  {"period", written.rate().period},
                  {"false_alarms_per_hour", written.rate().false_alarms_per_hour},
                  {"supported_false_alarms_per_hour", json::or_null(written.supported_rate())},
                  {"warnings", warnings}};
    };
    JobResult result = described(detector, text, document);
    result.warnings = warnings;
    return result;
  }

  ProgramOption rules_;
  AlarmRate rate_;
  std::optional<std::string> output_;
};

}  // namespace

std::unique_ptr<Job> export_job() { return std::make_unique<ExportJob>(); }

}  // namespace lpcheck
