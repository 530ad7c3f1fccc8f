#include "frontends/jobs/certify/reachable.hpp"

#include <fmt/format.h>

#include "frontends/render/json_values.hpp"
#include "frontends/render/loop_scope.hpp"
#include "frontends/render/phrases.hpp"
#include "grammar/printer.hpp"
#include "lib/support/error.hpp"
#include "lib/support/text.hpp"

namespace lpcheck {

namespace {

bool is_within(const Box& box, const Formula& formula) {
  const std::optional<Box> outer = Box::of(formula);
  return outer && !outer->empty() && std::ranges::all_of(outer->sides(), [&](const auto& side) {
           return side.second.contains(box.side(side.first));
         });
}

}  // namespace

ReachableStates::ReachableStates(const ProgramFile& file, const CertifyRequest& request, const Deadline& deadline)
    : file_(file),
      reachability_(file, request.network, request.plant),
      network_(request.network),
      box_(reachability_.enclosing_box(deadline.share(0.25))) {
  network_.mapping = {.observation = reachability_.scope().inputs};
  if (request.plant.environment) place_in_environment(network_, file.program, *request.plant.environment);
}

ScopedProblem ReachableStates::narrowed(NetworkProblemBuilder&& builder) const {
  ScopedProblem scoped = std::move(builder).over_box(box_.value_or(Box()));
  if (!box_) return scoped;
  for (const std::string& name : scoped.scope.states) scoped.scope.box.intersect(name, box_->side(name));
  if (scoped.scope.box.empty()) refuse("no state of the box of {} can be reached from the start", file_.name);
  scoped.problem.box = StateBox(scoped.scope.states, scoped.scope.box);
  scoped.problem.assumed = scoped.problem.box.simplified(file_.program.domain());
  return scoped;
}

void ReachableStates::add_conflicts(CertifyResult& result, const Deadline& deadline) const {
  ReachableConflicts found{reachability_.scope(), reachability_.horizon(), box_};
  const Program& program = result.file.program;
  const Formula certified = conjunction({program.domain(), result.scope.box.to_formula(result.scope.states)});
  found.is_covered =
      box_ && (is_within(*box_, certified) ||
               reachability_.reaches(negation(certified), deadline.share(0.2)).verdict == Verdict::kUnsat);

  const std::vector<Formula> inferring = inferring_responses(program);
  std::vector<std::pair<std::size_t, Formula>> open;
  for (const RuleInference& clash : result.clashes) {
    found.clashes.push_back({clash.rules});
    if (found.is_covered && clash.verdict == Verdict::kUnsat) {
      found.clashes.back().verdict = Verdict::kUnsat;
      continue;
    }
    std::vector<Formula> responses;
    for (const RuleNumber rule : clash.rules) responses.push_back(inferring[rule]);
    open.emplace_back(found.clashes.size() - 1, conjunction(std::move(responses)));
  }
  // Most are settled at once, so a hard one gets its full share of the time only when all have had a turn.
  for (const double longest : {deadline.seconds_left() / 50, kInfinity}) {
    for (std::size_t done = 0; done < open.size() && !deadline.passed(); ++done) {
      const double fair = deadline.seconds_left() / static_cast<double>(open.size() - done);
      const Deadline own(std::min({std::max(fair, 0.1), longest, deadline.seconds_left()}));
      const Reaching inferred = reachability_.reaches(open[done].second, own);
      ReachableConflicts::Clash& clash = found.clashes[open[done].first];
      clash.verdict = inferred.verdict;
      if (!inferred.trajectory) continue;
      clash.start = inferred.trajectory->start;
      clash.time = inferred.trajectory->trajectory.back().time;
    }
    std::erase_if(open, [&](const auto& entry) { return found.clashes[entry.first].verdict != Verdict::kUnknown; });
  }
  std::ranges::stable_sort(found.clashes, {}, [](const ReachableConflicts::Clash& clash) {
    return std::pair(clash.verdict != Verdict::kSat, clash.verdict != Verdict::kUnknown);
  });
  if (!found.is_covered && result.limit)
    result.open_questions.emplace_back("whether the box holds every state that can be reached");
  result.reachable = std::make_shared<const ReachableConflicts>(std::move(found));
}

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
  static constexpr std::array kWords{"unknown", "sat", "unsat"};
  const ReachableConflicts& found = *result.reachable;
  Json body{{"plant", loop_scope_json(found.scope)},
            {"box", found.box ? json::box_sides(found.scope.states, *found.box) : Json()},
            {"covered", found.is_covered},
            {"pair_counts", {{"total", found.clashes.size()}}}};
  body["plant"]["horizon"] = json::nearest_double(found.horizon);
  for (std::size_t v = 0; v < kWords.size(); ++v)
    body["pair_counts"][kWords.at(v)] =
        std::ranges::count(found.clashes, static_cast<Verdict>(v), &ReachableConflicts::Clash::verdict);
  body["pairs"] =
      json::each(std::span(found.clashes).first(std::min(most, found.clashes.size())), [&](const auto& clash) {
        Json entry{{"rules", json::rules(result.file.program, clash.rules)},
                   {"verdict", kWords.at(static_cast<std::size_t>(clash.verdict))},
                   {"time", clash.start ? Json(clash.time) : Json()}};
        json::add_point(entry, "witness", clash.start);
        return entry;
      });
  return body;
}

}  // namespace lpcheck
