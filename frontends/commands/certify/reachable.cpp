#include <fmt/core.h>

#include <algorithm>
#include <map>

#include "frontends/commands/certify/output.hpp"
#include "frontends/report/json_values.hpp"
#include "frontends/report/loop_scope.hpp"
#include "frontends/report/phrases.hpp"
#include "frontends/workflows/reachable_conflicts.hpp"
#include "grammar/printer.hpp"
#include "lib/support/text.hpp"

namespace lpcheck {

std::string reachable_conflicts_text(const CertifyResult& result, std::size_t most) {
  const ReachableConflicts& found = *result.reachable;
  const Program& program = result.file.program;
  TextTable subject("ll");
  add_loop_rows(subject, found.scope);
  subject.add(
      {"box",
       found.is_covered
           ? "the box above is proved to hold them all"
           : "the box above is not proved to hold them all (raise --timeout, give --horizon, or widen the ranges)"});
  std::string text =
      fmt::format("\nThe states that can be reached {}\n{}", horizon_text(found.scope, found.horizon), subject.text());
  if (found.clashes.empty()) return text;

  const std::vector<RuleRef> refs = program.rule_refs();
  TextTable table("ll");
  for (const ReachableConflicts::Clash& clash : std::span(found.clashes).first(std::min(most, found.clashes.size()))) {
    std::vector<RuleRef> named;
    for (const RuleNumber rule : clash.rules) named.push_back(refs[rule]);
    const std::string otherwise = clash.verdict == Verdict::kUnsat ? "never on a trajectory (proved)" : "unknown";
    table.add({rule_list(program, named),
               clash.start
                   ? fmt::format("occurs at {}, from {}", time_text(found.scope, clash.time), print(*clash.start))
                   : otherwise});
  }
  const auto count = [&](Verdict verdict) {
    return with_commas(
        static_cast<std::uint64_t>(std::ranges::count(found.clashes, verdict, &ReachableConflicts::Clash::verdict)));
  };
  const std::size_t hidden = found.clashes.size() - std::min(most, found.clashes.size());
  return fmt::format(
      "{}\nRules that exclude each other: {} inferred together on a trajectory, {} never, {} unknown\n{}{}", text,
      count(Verdict::kSat), count(Verdict::kUnsat), count(Verdict::kUnknown), table.text(),
      hidden > 0 ? fmt::format("  and {} more (see --top)\n", with_commas(hidden)) : "");
}

Json reachable_conflicts_json(const CertifyResult& result, std::size_t most) {
  static const std::map<Verdict, std::string> kWords{
      {Verdict::kUnknown, "unknown"}, {Verdict::kSat, "sat"}, {Verdict::kUnsat, "unsat"}};
  const ReachableConflicts& found = *result.reachable;
  Json body{{"plant", loop_scope_json(found.scope)},
            {"box", found.box ? json::box_sides(found.scope.states, *found.box) : Json()},
            {"covered", found.is_covered},
            {"pair_counts", {{"total", found.clashes.size()}}}};
  body["plant"]["horizon"] = json::nearest_double(found.horizon);
  for (const auto& [verdict, word] : kWords)
    body["pair_counts"][word] = std::ranges::count(found.clashes, verdict, &ReachableConflicts::Clash::verdict);
  body["pairs"] =
      json::each(std::span(found.clashes).first(std::min(most, found.clashes.size())), [&](const auto& clash) {
        Json entry{{"rules", json::rules(result.file.program, clash.rules)},
                   {"verdict", kWords.at(clash.verdict)},
                   {"time", clash.start ? Json(clash.time) : Json()}};
        json::add_point(entry, "witness", clash.start);
        return entry;
      });
  return body;
}

}  // namespace lpcheck
