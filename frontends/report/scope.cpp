#include "frontends/report/scope.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "frontends/report/binding.hpp"
#include "frontends/report/json_values.hpp"
#include "frontends/report/layout.hpp"
#include "grammar/names.hpp"
#include "grammar/printer.hpp"
#include "lib/support/text.hpp"

namespace lpcheck {
namespace {

Json memory_json(const MemoryScope& memory) {
  const auto ends = [](Enclosure side) {
    return side.is_bounded() ? Json{{"lower", side.low}, {"upper", side.high}} : Json();
  };
  return {{"history", json::or_null(memory.history)}, {"range", json::each(memory.range, ends)}};
}

}  // namespace

std::string_view arithmetic_name(const Binding& binding) { return binding.covers_rounding() ? "runtime" : "real"; }

std::string arithmetic_note(const Binding& binding) {
  if (!binding.covers_rounding())
    return "Proofs are about real arithmetic on the stored weights; a float32 runtime can differ by its rounding.";
  return fmt::format("Proofs cover the rounding of any {} runtime, in any order of summation.",
                     format_of(binding.precision).name);
}

std::string rounding_reason(const Binding& binding, const std::optional<Formula>& provable) {
  constexpr std::size_t kMostComparisonsShown = 4;
  std::string text = fmt::format("it holds in real arithmetic, but {} may {} it", format_of(binding.precision).name,
                                 provable ? "round past" : "round, tie or overflow and so break");
  if (!provable) return text;
  if (size(*provable) <= kMostComparisonsShown) return fmt::format("{}; {} is proved", text, print(*provable));
  std::optional<Atom> first;
  for_each_atom(*provable, [&](const Atom& atom) { first = first.value_or(atom); });
  return fmt::format("{}; it is proved with each limit moved as in {}", text, print(comparison(first.value())));
}

Json recorded_actions_json(const std::optional<Reproduction>& found) {
  if (!found || found->compared.actions.empty()) return {};
  const auto mismatch = [](const Mismatch& each) {
    return Json{{"action", each.output.name},
                {"steps", each.steps},
                {"place", each.place},
                {"recorded", each.recorded},
                {"computed", each.computed}};
  };
  return {{"match", found->actions_differing.empty()},
          {"compared", json::each(found->compared.actions, [](const NamedOutput& each) { return each.name; })},
          {"columns", json::each(found->compared.actions, [](const NamedOutput& each) { return each.column; })},
          {"clipped", found->clipped},
          {"as_choice", found->as_choice},
          {"mismatches", json::each(found->actions_differing, mismatch)}};
}

void add_reproduction_rows(TextTable& table, const Reproduction& trace) {
  std::vector<std::string> lines;
  if (!trace.compared.responses.empty() && trace.responses_differing.empty())
    lines.push_back("responses reproduced at all " + counted(trace.steps, "step"));
  for (const Mismatch& mismatch : trace.actions_differing) {
    lines.push_back(fmt::format("MISMATCH: {} differs from the network's action at {} of {}",
                                printable(mismatch.output.column), with_commas(mismatch.steps),
                                counted(trace.steps, "step")));
  }
  if (!trace.compared.actions.empty() && trace.actions_differing.empty()) {
    lines.push_back(fmt::format("actions reproduced{}", trace.as_choice         ? ", as the highest score"
                                                        : trace.clipped.empty() ? ""
                                                                                : " once clipped"));
  }
  for (const std::string& line : lines) table.add({&line == lines.data() ? "trace" : "", line});
}

void add_memory_rows(TextTable& table, const MemoryScope& memory) {
  Enclosure all;
  std::size_t unbounded = 0;
  for (const Enclosure side : memory.range) {
    unbounded += side.is_bounded() ? 0 : 1;
    if (side.is_bounded()) all = all.hull(side);
  }
  table.add({"history", memory.history
                            ? fmt::format("up to {} of the box, from a reset", counted(*memory.history, "state"))
                            : "any sequence of states of the box, from a reset"});
  const std::string within = all.width() > 0 ? print(decimals_around(all)) : "[0, 0]";
  table.add({"", unbounded == 0 ? fmt::format("the memory is proved to stay in {}", within)
                 : unbounded == memory.range.size()
                     ? "no range was proved for the memory"
                     : fmt::format("no range was proved for {} of the memory's {} values; the others stay in {}",
                                   unbounded, memory.range.size(), within)});
}

std::string history_caveat(const Scope& scope) {
  if (!scope.memory) return "";
  return scope.memory->history ? fmt::format(", within {} of a reset", counted(*scope.memory->history, "step"))
                               : ", after any history";
}

std::string scope_text(const Scope& scope) {
  std::vector<std::string> sides;
  for (const std::string& name : scope.states) sides.push_back(print_name(name) + " in " + print(scope.box.side(name)));
  TextTable table("ll");
  add_binding_rows(table, scope.binding);
  table.add({"box", join(sides, ", ")});
  if (scope.memory) add_memory_rows(table, *scope.memory);
  if (scope.reproduction) add_reproduction_rows(table, *scope.reproduction);
  return table.text();
}

std::string extent_caveat(const Scope& scope) {
  if (scope.ranges_from_trace.empty()) return "";
  return scope.ranges_from_trace.size() == scope.states.size()
             ? "; the box is only the trace's extent"
             : "; in " + abridge(scope.ranges_from_trace, 4) + " the box is only the trace's extent";
}

std::string scope_notes(const Scope& scope) {
  std::vector<std::string> notes = scope.notes;
  notes.push_back(arithmetic_note(scope.binding));
  return notes_text(notes);
}

std::string bracket_text(Enclosure share) {
  const int places = share.width() > 0 ? std::clamp(static_cast<int>(-std::log10(share.width())), 1, 8) : 0;
  const Rational step = Rational::power_of_ten(-places);
  const auto below = [&](double value) { return (Rational::of_binary(value) * 100 / step).floor() * step; };
  return fmt::format("{}% to {}%", below(share.low).to_string(), (-below(-share.high)).to_string());
}

Json scope_json(const Scope& scope) {
  std::vector<std::string> notes = scope.binding.warnings();
  notes.insert(notes.end(), scope.notes.begin(), scope.notes.end());
  const std::optional<Reproduction>& trace = scope.reproduction;
  return {{"policy", scope.binding.policy},
          {"layer", scope.binding.layer},
          {"inputs", scope.inputs},
          {"box", json::box_sides(scope.states, scope.box)},
          {"ranges_from_trace", scope.ranges_from_trace},
          {"reproduced_steps", trace && !trace->compared.responses.empty() ? Json(trace->steps) : Json()},
          {"recorded_actions", recorded_actions_json(trace)},
          {"memory", scope.memory ? memory_json(*scope.memory) : Json()},
          {"arithmetic", arithmetic_name(scope.binding)},
          {"notes", notes}};
}

}  // namespace lpcheck
