#include <fmt/format.h>

#include "frontends/commands/declaration/shared_options.hpp"
#include "frontends/formats/export/rule_export.hpp"
#include "frontends/formats/stored/rule_policy_file.hpp"
#include "frontends/io/output_file.hpp"
#include "frontends/report/json_values.hpp"
#include "lib/support/error.hpp"
#include "lib/support/text.hpp"

namespace lpcheck {
namespace {

class ExportJob : public Job {
 public:
  ExportJob() : Job({"export", "Write distilled rules as an ONNX model or as a C function", "rules.lp -o policy.c"}) {
    rules_.declare(options(), "rules", "RULES", "A .lp or .lpb file with a policy block").positional();
    add_output(options(), "OUT", output_, "Its ending picks the format: .onnx or .c").required();
  }

 private:
  JobResult run(const Console& /*console*/) override {
    const std::string output = output_.value();
    const bool is_c = has_extension(output, ".c");
    if (!is_c && !has_extension(output, ".onnx"))
      refuse("{}: the output's name must end in .onnx or .c", printable(output));
    const auto file = std::make_shared<PolicyFile>(policy_of(rules_.load_with_or_without_neurons()));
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

  ProgramOption rules_;
  std::optional<std::string> output_;
};

}  // namespace

std::unique_ptr<Job> export_job() { return std::make_unique<ExportJob>(); }

}  // namespace lpcheck
