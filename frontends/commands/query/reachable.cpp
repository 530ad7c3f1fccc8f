#include "frontends/commands/query/reachable.hpp"

#include <fmt/format.h>

#include "frontends/report/binding.hpp"
#include "frontends/report/json_values.hpp"
#include "frontends/report/loop_scope.hpp"
#include "frontends/report/scope.hpp"
#include "grammar/printer.hpp"
#include "lib/support/text.hpp"

namespace lpcheck {
namespace {

std::string reachable_headline(QueryOutcome outcome, const std::string& within) {
  switch (outcome) {
    case QueryOutcome::kSat: return "sat: a trajectory reaches such a state";
    case QueryOutcome::kUnsat: return "unsat: no trajectory reaches such a state " + within;
    case QueryOutcome::kProved:
      return fmt::format("proved: every state that is reached {} and satisfies the query satisfies the conclusion",
                         within);
    case QueryOutcome::kRefuted:
      return "refuted: a trajectory reaches a state that satisfies the query and breaks the conclusion";
    case QueryOutcome::kVacuous:
      return fmt::format("vacuous: no trajectory satisfies the query {}, so it would imply anything", within);
    case QueryOutcome::kContradicted:
    case QueryOutcome::kUnknown: break;
  }
  return "unknown: no proof, and no such trajectory was found (raise --timeout, give --horizon, or narrow the start)";
}

}  // namespace

std::string reachable_query_text(const QueryResult& result) {
  const auto& [scope, horizon, sought] = *result.reachable;
  TextTable table("ll");
  if (scope.binding) add_binding_rows(table, *scope.binding);
  add_loop_rows(table, scope);
  std::string text = reachable_headline(result.outcome, horizon_text(scope, horizon)) + '\n' + table.text();
  if (sought.trajectory) {
    const reach::Moment& last = sought.trajectory->trajectory.back();
    std::vector<std::string> values;
    for (std::size_t i = 0; i < last.shown.size(); ++i)
      values.push_back(fmt::format("{}={:.6g}", printable(sought.property.shown[i]), last.shown[i]));
    text += fmt::format("\nFor example\n  from {}\n  at {}: {}\n", print(sought.trajectory->start),
                        time_text(scope, last.time), abridge(values));
  } else if (sought.verdict == Verdict::kUnknown) {
    text += fmt::format("\nNone is reached before {}.\n", time_text(scope, sought.progress.reached));
  }
  return scope.binding ? text + notes_text({arithmetic_note(*scope.binding)}) : text;
}

void add_reachable_keys(Json& body, const ReachableQuery& found) {
  const Reaching& sought = found.sought;
  if (found.scope.binding) body["arithmetic"] = arithmetic_name(*found.scope.binding);
  if (found.scope.binding) body["binding"] = binding_json(*found.scope.binding);
  body["plant"] = loop_scope_json(found.scope);
  body["plant"]["horizon"] = json::nearest_double(found.horizon);
  if (sought.trajectory) body["trajectory"] = trajectory_json(found.scope, sought.property, *sought.trajectory);
}

}  // namespace lpcheck
