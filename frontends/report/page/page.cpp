// The page's script draws everything from one JSON value, and sets users' text only through textContent.
#include "frontends/report/page/page.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <boost/archive/iterators/base64_from_binary.hpp>
#include <boost/archive/iterators/transform_width.hpp>

#include "frontends/report/binding.hpp"
#include "frontends/report/check/output.hpp"
#include "frontends/report/document.hpp"
#include "frontends/report/escaping.hpp"
#include "frontends/report/json_values.hpp"
#include "frontends/report/layout.hpp"
#include "frontends/report/metrics/output.hpp"
#include "frontends/report/page/judgement.hpp"
#include "frontends/report/page/shapes.hpp"
#include "frontends/report/phrases.hpp"
#include "frontends/report/scope.hpp"
#include "grammar/printer.hpp"
#include "lib/interpret/calibration.hpp"
#include "lib/support/numbers.hpp"
#include "lib/support/text.hpp"
#include "report_script.hpp"
#include "solver/programs/stored_modes.hpp"

namespace lpcheck {
namespace {

using json::each;
using json::or_null;

/// Text, since a double's own JSON would be three times as long as a picture needs.
template <typename Value>
std::string packed(const std::vector<Portrait::Step>& steps, int digits, const Value& value) {
  std::string text;
  for (const Portrait::Step& step : steps) {
    if (&step != steps.data()) text += ',';
    if (const std::optional<double> number = value(step)) text += fmt::format("{:.{}g}", *number, digits);
  }
  return text;
}

Json packed_columns(const std::vector<Portrait::Step>& steps, std::size_t count,
                    std::vector<double> Portrait::Step::*field, int digits) {
  Json columns = Json::array();
  for (std::size_t c = 0; c < count; ++c) {
    columns.push_back(packed(steps, digits, [&](const Portrait::Step& step) {
      return (step.*field).empty() ? std::nullopt : std::optional((step.*field)[c]);
    }));
  }
  return columns;
}

/// Four steps to a hexadecimal digit, the first in its lowest bit.
template <typename Flag>
std::string packed_flags(const std::vector<Portrait::Step>& steps, const Flag& flag) {
  std::string digits;
  for (std::size_t start = 0; start < steps.size(); start += 4) {
    unsigned nibble = 0;
    for (std::size_t i = start; i < std::min(start + 4, steps.size()); ++i)
      nibble |= (flag(steps[i]) ? 1U : 0U) << (i - start);
    digits += "0123456789abcdef"[nibble];
  }
  return digits;
}

Json page_rules(const ReportResult& result, const Score& score, const Neuron& neuron, std::size_t first_rule,
                const BriefFormulas& brief, SumBoxes& sums) {
  constexpr std::size_t kLongestRule = 600;
  const Portrait& portrait = result.portrait;
  Json rules = Json::array();
  for (std::size_t r = 0, number = first_rule; r < neuron.rules.size(); ++r, ++number) {
    const Rule& rule = neuron.rules[r];
    const RuleTally& tally = score.rules[number];
    const Formula formula = portrait.is_calibrated ? rule.formula : result.check.reduced[number].value_or(rule.formula);
    const bool is_drawn = !portrait.variables.empty();
    const Json box = !is_drawn                ? Json()
                     : portrait.is_calibrated ? sums.box_of(formula)
                                              : drawable_box(formula, portrait.variables);
    Json responses = Json::array();
    for (const When& when : neuron.whens) {
      const auto end = [](const std::optional<Bound>& bound) {
        return bound ? Json(bound->value.to_double()) : Json();
      };
      if (when.rule == r) responses.push_back(Json::array({end(when.response.low), end(when.response.high)}));
    }
    rules.push_back(
        {{"label", rule.label},
         {"text", brief(formula, kLongestRule)},
         {"support", score.has_states ? percent(share_of(tally.holds, score.total.steps)) : "-"},
         {"precision", tally.inferred == 0 ? "never inferred"
                       : score.has_states  ? percent(share_of(tally.correct, tally.inferred))
                                           : "-"},
         {"responses", responses},
         {"box", box},
         {"formula", is_drawn && box.is_null() ? drawable(flattened(formula), portrait.variables) : Json()},
         {"histogram", portrait.histograms[number]},
         {"holds", packed_flags(portrait.sample, [&](const Portrait::Step& step) { return step.holds[number]; })}});
  }
  return rules;
}

Json page_neurons(const ReportResult& result, const Measurement& found, const BriefFormulas& brief) {
  const Program& program = result.check.file.program;
  const Score& score = found.score;
  Json neurons = Json::array();
  for (std::size_t n = 0, first_rule = 0; n < program.neurons.size(); first_rule += program.neurons[n++].rules.size()) {
    SumBoxes sums(result.portrait.variables);
    Json rules = page_rules(result, score, program.neurons[n], first_rule, brief, sums);
    std::vector<std::string> used;
    for (const Rule& rule : program.neurons[n].rules) add_variables(rule.formula, used);
    neurons.push_back({{"name", printable(program.neurons[n].name)},
                       {"r2", found.fit ? or_null(found.fit->neurons[n].r2) : Json()},
                       {"range", Json::array({score.neurons[n].lowest, score.neurons[n].highest})},
                       {"sums", sums.sums()},
                       {"uses", each(used, printable)},
                       {"rules", std::move(rules)}});
  }
  return neurons;
}

Json page_ranking(const Ranking& ranking) {
  // Less than this cannot be seen in a bar, and a slab has a share for every state.
  constexpr double kLeastShare = 0.005;
  return each(ranking.entries, [](const Ranking::Entry& entry) {
    Json states = Json::array();
    for (const auto& [state, share] : entry.states) {
      if (share >= kLeastShare) states.push_back(Json::array({printable(state), share}));
    }
    return Json{{"index", entry.neuron},       {"effect", or_null(entry.effect)}, {"shifts", entry.mean_shift},
                {"lift", or_null(entry.lift)}, {"conflicts", entry.conflicts},    {"states", states}};
  });
}

Json page_conflict(const Conflict& conflict, const Program& program, const Portrait& portrait,
                   const BriefFormulas& brief) {
  const std::vector<RuleRef> refs = program.rule_refs();
  const auto happens = [&](const Portrait::Step& step) {
    return std::ranges::all_of(conflict.rules, [&](RuleRef rule) {
      return std::ranges::any_of(step.inferred, [&](RuleNumber inferred) { return refs[inferred] == rule; });
    });
  };
  std::vector<std::string> clashing;
  for (const Clause& clause : conflict.core.value_or(Core())) add_variables(clause.predicate, clashing);
  const auto line = [&](const Clause& clause) { return describe(program, clause, brief); };
  return {{"cells",
           Json::array({with_commas(conflict.tally.steps),
                        conflict.core ? each(*conflict.core, line) : Json::array({rule_list(program, conflict.rules)}),
                        culprit_shares(program, conflict), Json::array({decimals(conflict.depth, 2)})})},
          {"rules", each(conflict.rules,
                         [](RuleRef rule) {
                           return Json::array({rule.neuron, rule.rule});
                         })},
          {"states", each(clashing, printable)},
          {"happens", packed_flags(portrait.sample, happens)}};
}

/// As [first neuron, second neuron, steps], for the pairs that conflict.
Json conflict_map(const Program& program, const Score& score) {
  constexpr std::size_t kMostCells = 40000;
  const std::vector<RuleRef> refs = program.rule_refs();
  std::map<std::pair<std::size_t, std::size_t>, std::uint64_t> steps;
  for (const auto& [rules, tally] : score.conflicts) {
    for (std::size_t i = 0; i < rules.size(); ++i) {
      for (std::size_t j = rules.size() == 1 ? i : i + 1; j < rules.size(); ++j)
        steps[{refs[rules[i]].neuron, refs[rules[j]].neuron}] += tally.steps;
    }
  }
  std::vector<std::array<std::uint64_t, 3>> cells;
  cells.reserve(steps.size());
  for (const auto& [pair, count] : steps) cells.push_back({pair.first, pair.second, count});
  std::ranges::stable_sort(cells, std::greater(), [](const auto& cell) { return cell[2]; });
  cells.resize(std::min(cells.size(), kMostCells));
  return cells;
}

/// Each side of a cell as its ends, in shares of the box's side. The order is that of the portrait's variables.
Json page_proof(const ProvedRegions& proved, const std::vector<std::string>& variables) {
  const Scope& scope = proved.scope;
  const IntervalBox box = StateBox(scope.states, scope.box).enclosure();
  const auto side_of = [&](const IntervalBox& part, const std::string& name) {
    return part.at(static_cast<std::size_t>(std::ranges::find(scope.states, name) - scope.states.begin()));
  };
  const auto ends = [&](const std::string& name) {
    return Json::array({side_of(box, name).low, side_of(box, name).high});
  };
  const auto packed_box = [&](const IntervalBox& proved_box) {
    const auto shares = [&](const std::string& name) {
      const Enclosure whole = side_of(box, name);
      const Enclosure part = side_of(proved_box, name);
      const bool is_whole = part.width() == whole.width();
      return fmt::format("{:.5g},{:.5g}", is_whole ? 0 : (part.low - whole.low) / whole.width(),
                         is_whole ? 1 : (part.high - whole.low) / whole.width());
    };
    std::vector<std::string> sides;
    std::ranges::transform(variables, std::back_inserter(sides), shares);
    // A state that feeds the network but is not drawn still thins the cell.
    for (const std::string& name : scope.states) {
      if (std::ranges::count(variables, name) == 0) sides.push_back(shares(name));
    }
    return join(sides, ",");
  };
  return {{"bracket", proved.volume ? bracket_text(*proved.volume) : "an undefined share"},
          {"scope", split(std::string(trim(scope_text(scope) + scope_notes(scope))), '\n')},
          {"box", each(variables, ends)},
          {"boxes", each(proved.boxes, packed_box)}};
}

Json page_gallery(const Gallery& gallery) {
  namespace iterators = boost::archive::iterators;
  using Base64 = iterators::base64_from_binary<iterators::transform_width<const std::uint8_t*, 6, 8>>;
  // Three bytes to a pixel need no padding.
  const auto encoded = [](const std::vector<std::uint8_t>& image) {
    return std::string(Base64(image.data()), Base64(image.data() + image.size()));
  };
  return {{"height", gallery.size.height},
          {"width", gallery.size.width},
          {"episodes", gallery.episodes},
          {"images", each(gallery.images, encoded)},
          {"typical", gallery.typical}};
}

Json page_data(const ReportResult& result, const Measurement& found) {
  const CheckResult& check = result.check;
  const Program& program = check.file.program;
  const Portrait& portrait = result.portrait;
  const BriefFormulas brief(program);
  const Judgement judgement = judgement_of(check);
  const std::vector<RuleRef> refs = program.rule_refs();
  const auto outcome = [](const Check& item) {
    return Json{{"name", item.name}, {"status", status_name(item.status)}, {"details", lines_of(item)}};
  };
  const auto measure = [](const MeasureRow& row) {
    return Json::array(
        {row.title, decimals(row.estimate.value, row.places), interval_text(row.estimate, row.places), row.meaning});
  };
  const auto conflict = [&](const Conflict& item) { return page_conflict(item, program, portrait, brief); };
  const auto episode = [&](const Portrait::Stretch& stretch) {
    const auto neurons = [&](const Portrait::Step& step) {
      return each(step.flagged, [&](RuleNumber rule) { return refs[rule].neuron; });
    };
    return Json{{"title", stretch.title},
                {"states", packed_columns(stretch.steps, portrait.variables.size(), &Portrait::Step::state, 5)},
                {"conflicts", each(stretch.steps, neurons)}};
  };
  return {{"headings", Json::array({program_heading(check.file), trace_heading(found)})},
          {"binding",
           result.binding ? split(std::string(trim(binding_text(*result.binding))), '\n') : std::vector<std::string>()},
          {"outcomes", each(checks_of(check), outcome)},
          {"notes", check.notes},
          {"steps", found.score.total.steps},
          {"resampled", found.score.resamples_episodes() ? "episodes" : "blocks of steps"},
          {"measures", each(measure_rows(found), measure)},
          {"conflicts", each(found.commonest, conflict)},
          {"examples", portrait.examples},
          {"map", conflict_map(program, found.score)},
          {"states", each(program.variables(), printable)},
          {"variables", each(portrait.variables, printable)},
          {"calibrated", portrait.is_calibrated},
          {"coverage", or_null(promised_coverage(program))},
          {"conflict_rate", or_null(promised_conflict_rate(program))},
          {"flags_escapes", portrait.flags_escapes},
          {"judged", judgement.judged},
          {"unjudged", judgement.unjudged},
          {"basis", basis_name(result.ranking.basis)},
          {"ranking", page_ranking(result.ranking)},
          {"neurons", page_neurons(result, found, brief)},
          {"sample",
           {{"size", portrait.sample.size()},
            {"conflicting", packed_flags(portrait.sample, [](const Portrait::Step& step) { return step.conflicts; })},
            {"states", packed_columns(portrait.sample, portrait.variables.size(), &Portrait::Step::state, 5)},
            {"motion", packed_columns(portrait.sample, portrait.variables.size(), &Portrait::Step::motion, 2)},
            {"responses", packed_columns(portrait.sample, program.neurons.size(), &Portrait::Step::responses, 4)}}},
          {"episodes", each(portrait.episodes, episode)},
          {"gallery", result.gallery ? page_gallery(*result.gallery) : Json()},
          {"proof", result.proved ? page_proof(*result.proved, portrait.variables) : Json()}};
}

Json report_json(const ReportResult& result) {
  Json body = to_json(result.check);
  body["binding"] = result.binding ? binding_json(*result.binding) : Json();
  body["ranked_by"] = basis_name(result.ranking.basis);
  body["ranking"] = each(result.ranking.entries, [&](const Ranking::Entry& entry) {
    Json states = Json::object();
    for (const auto& [state, share] : entry.states) states[state] = share;
    return Json{{"neuron", result.check.file.program.neurons[entry.neuron].name},
                {"effect", or_null(entry.effect)},
                {"lift", or_null(entry.lift)},
                {"conflicts", entry.conflicts},
                {"states", states}};
  });
  return body;
}

}  // namespace

Document document_of(const std::shared_ptr<const ReportResult>& found) {
  Document document = document_of(std::shared_ptr<const CheckResult>(found, &found->check));
  document.json = [found] { return report_json(*found); };
  document.drawing = [found]() -> Drawing {
    std::vector<std::vector<std::string>> modes = stored_mode_rows(found->check.file.program);
    if (!modes.empty()) modes.insert(modes.begin(), {"Mode", "Steps", "Rule", "Signalled by", "Drives", "Then"});
    return {[found] { return page_data(*found, found->check.measurement.value()); },
            fmt::format("{}{}{}", assets::neurons_js, assets::conflicts_js, assets::page_js),
            judgement_of(found->check).badge, modes};
  };
  if (!found->binding) return document;
  document.text = [found, check = document.text](TextStyle style) {
    return check(style) + '\n' + binding_text(*found->binding);
  };
  document.warnings = found->binding->warnings();
  return document;
}

}  // namespace lpcheck
