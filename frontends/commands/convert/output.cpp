#include "frontends/commands/convert/output.hpp"

#include <fmt/format.h>

#include "frontends/report/json_values.hpp"
#include "frontends/report/phrases.hpp"
#include "grammar/rule_policy/policy_block.hpp"
#include "lib/support/text.hpp"

namespace lpcheck {

std::string to_text(const ConvertResult& result) {
  const std::string what = result.obligations > 0 ? counted(result.obligations, "SMT-LIB script") : "it";
  const std::optional<RulePolicy> policy = read_policy_block(result.file.program, result.file.name);
  const std::string heading = policy ? fmt::format("{}: a policy of {} over {}", result.file.name,
                                                   counted(policy->rules.size(), "rule"), abridge(policy->states))
                                     : program_heading(result.file);
  return fmt::format(
      "{}\nWrote {} to {}{}\n", heading, what, result.output == "-" ? "standard output" : result.output,
      result.status == Status::kPass ? "" : "; the solver ran out of time, so some state their status as unknown");
}

Json to_json(const ConvertResult& result) {
  const Program& program = result.file.program;
  return Json{{"input", result.file.name},         {"output", result.output},
              {"neurons", program.neurons.size()}, {"rules", program.rule_refs().size()},
              {"obligations", result.obligations}, {"warnings", result.warnings}};
}

}  // namespace lpcheck
