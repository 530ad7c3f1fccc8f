#include "frontends/report/page/judgement.hpp"

#include <fmt/format.h>

#include "frontends/report/check/output.hpp"
#include "frontends/report/layout.hpp"
#include "frontends/report/metrics/output.hpp"
#include "lib/support/text.hpp"

namespace lpcheck {

Judgement judgement_of(const CheckResult& check) {
  Judgement judgement;
  for (const GateResult& gate : check.gates) judgement.judged.push_back(fmt::format("the {}", gate.gate->measure));
  std::vector<std::string> absent;
  for (const Check& each : checks_of(check)) {
    if (each.status == Status::kPass && lines_of(each).empty()) absent.push_back(each.name);
  }
  if (!absent.empty()) judgement.judged.push_back("faults that were looked for and not found: " + join(absent, ", "));
  if (!check.measurement) return judgement;

  const std::optional<double> rate = check.measurement->rates.conflict_rate.value;
  const bool saturated = is_saturated(check.measurement->score);
  if (saturated) {
    judgement.unjudged.push_back(fmt::format(
        "what the conflict rate means, since it is saturated at {} and could hardly get worse", decimals(rate)));
  }
  judgement.unjudged.emplace_back(check.gates.empty() ? "every measure below, since no gate was set"
                                                      : "the other measures, which have no gate");
  if (check.status != Status::kPass) return judgement;
  if (check.gates.empty()) {
    judgement.badge = "NOT JUDGED";
  } else if (saturated) {
    judgement.badge = "SATURATED";
  }
  return judgement;
}

}  // namespace lpcheck
