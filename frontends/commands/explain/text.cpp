#include <fmt/format.h>

#include <algorithm>

#include "frontends/commands/explain/output.hpp"
#include "frontends/report/binding.hpp"
#include "frontends/report/brief.hpp"
#include "frontends/report/layout.hpp"
#include "frontends/report/phrases.hpp"
#include "grammar/names.hpp"
#include "grammar/printer.hpp"
#include "lib/support/numbers.hpp"
#include "lib/support/text.hpp"

namespace lpcheck {
namespace {

/// With more rules to show than this, the text is abridged.
constexpr std::size_t kMostRulesInFull = 24;
constexpr std::size_t kItemsShown = 6;

class ExplanationText {
 public:
  ExplanationText(const ExplainResult& result, const ExplainDetail& detail)
      : result_(result),
        program_(result.file.program),
        found_(result.explanation),
        detail_(detail),
        brief_(program_),
        numbering_(program_) {
    std::size_t rows = 0;
    for (const View& view : result.neurons) rows += (view.response ? 1 : 0) + (result.state ? view.holding.size() : 0);
    is_abridged_ = !detail.verbose && std::max(rows, result.neurons.size()) > kMostRulesInFull;
  }

  [[nodiscard]] std::string text() const {
    const std::string rules = inferred_section() + holding_section();
    // Where it is long, the answer comes first.
    if (!is_abridged_) return drivers_section() + rules + verdict_section();
    return verdict_section() + '\n' + drivers_section() + rules.substr(0, rules.size() - 1);
  }

 private:
  using View = ExplainResult::NeuronView;

  [[nodiscard]] std::size_t most(std::size_t count) const {
    return is_abridged_ ? std::min(count, kItemsShown) : count;
  }
  [[nodiscard]] RuleNumber number_of(const View& view, std::size_t rule) const {
    return numbering_.first_rule(view.neuron) + static_cast<RuleNumber>(rule);
  }
  [[nodiscard]] std::string formula_text(const Formula& formula) const {
    return is_abridged_ ? brief_(formula) : print(brief_.readable()(formula));
  }
  [[nodiscard]] std::string rule_text(const View& view, std::size_t rule) const {
    return formula_text(result_.reduced[number_of(view, rule)].value_or(program_.rule({view.neuron, rule}).formula));
  }
  [[nodiscard]] std::string named_rules(const RuleSet& rules) const {
    const std::vector<RuleRef> refs = program_.rule_refs();
    std::vector<std::string> names;
    for (const RuleNumber rule : rules) names.push_back(print(program_, refs[rule]));
    return abridge(names, most(names.size()));
  }

  /// Rules of the conflict come first, then those that the state breaks.
  [[nodiscard]] int urgency(const View& view) const {
    if (!view.inferred) return 1;
    const RuleNumber rule = number_of(view, *view.inferred);
    return (found_.clash && std::ranges::binary_search(found_.clash->rules, rule) ? 4 : 0) +
           (std::ranges::binary_search(result_.broken, rule) ? 2 : 0);
  }

  [[nodiscard]] std::string inferred_section() const {
    std::vector<View> views = result_.neurons;
    std::erase_if(views, [](const View& view) { return !view.response; });
    if (views.empty()) return "";
    if (is_abridged_) std::ranges::stable_sort(views, std::greater(), [&](const View& view) { return urgency(view); });
    TextTable table("llll");
    for (const View& view : std::span(views).first(most(views.size()))) {
      table.add({print_name(program_.neurons[view.neuron].name) + " = " + view.response.value_or(0).to_string(),
                 view.inferred ? print(program_, {view.neuron, *view.inferred}) : "-",
                 view.inferred ? rule_text(view, *view.inferred) : "uncovered: no \"when\" line has this response"});
    }
    return "Inferred rules\n" + table.text() + more_line(views.size() - most(views.size())) + '\n';
  }

  [[nodiscard]] std::string holding_section() const {
    const bool has_responses =
        std::ranges::any_of(result_.neurons, [](const View& view) { return view.response.has_value(); });
    if (!result_.state || (is_abridged_ && has_responses)) return "";
    TextTable table("ll");
    std::size_t rows = 0;
    const auto has_room = [&] { return ++rows <= kMostRulesInFull || !is_abridged_; };
    for (const View& view : result_.neurons) {
      for (const std::size_t rule : view.holding) {
        if (has_room()) table.add({print(program_, {view.neuron, rule}), rule_text(view, rule)});
      }
      if (view.holding.empty() && has_room())
        table.add({print_name(program_.neurons[view.neuron].name), "no rule holds"});
    }
    const bool is_long = is_abridged_ && result_.state->size() > kItemsShown;
    return fmt::format("Rules that hold at {}\n{}{}\n", is_long ? "this state" : print(*result_.state), table.text(),
                       more_line(is_abridged_ ? rows - std::min(rows, kMostRulesInFull) : 0));
  }

  [[nodiscard]] std::string core_section(const Core& core) const {
    if (!is_abridged_) return core_table(program_, core, brief_.readable());
    const std::size_t shown = most(core.size());
    return core_table(program_, std::span(core).first(shown), brief_) + more_line(core.size() - shown);
  }

  [[nodiscard]] std::string joint_text(const Explanation::Joint& joint) const {
    if (joint.formula) return formula_text(*joint.formula);
    constexpr std::size_t kWidth = BriefFormulas::kLineWidth;
    return !is_abridged_ || joint.text.size() <= kWidth ? joint.text : "the rules below can all hold together";
  }

  [[nodiscard]] std::string verdict_section() const {
    std::string text = found_.verdict == Verdict::kUnsat ? "Conflict: these cannot all hold\n" : "";
    if (found_.clash) text += core_section(found_.clash->core);
    if (!result_.culprits.empty()) text += "  The state breaks " + named_rules(result_.culprits) + ".\n";
    if (!result_.in_domain) text += "The state is outside the domain.\n";
    if (found_.joint && !found_.joint->dropped.empty()) {
      text += fmt::format("\nResolved by dropping {} ({})\n", named_rules(found_.joint->dropped),
                          !found_.joint->is_proved_best   ? "the best choice found; --prove-best searches on"
                          : result_.weighted_by_precision ? "the least stored precision"
                                                          : "the fewest rules; the program stores no precision");
    } else if (found_.joint) {
      text += "Joint program\n";
    }
    if (found_.joint) text += "  " + joint_text(*found_.joint) + '\n';
    if (found_.verdict == Verdict::kSat && !result_.broken.empty())
      text += "  The state is outside it: it breaks " + named_rules(result_.broken) + ".\n";
    if (found_.status == Status::kFail) text += "\n--resolve drops the least trustworthy rules.\n";
    if (found_.status == Status::kUndecided) text += "UNDECIDED: the solver ran out of time (raise --timeout)\n";
    return text;
  }

  /// As `a3 +0.412, a1 -0.2`.
  [[nodiscard]] std::string shifts_text(const DrivenAction::Driver& driver, std::string_view output) const {
    std::vector<std::string> parts;
    for (const std::size_t a : greatest_first(driver.shifts, detail_.verbose ? driver.shifts.size() : 3))
      parts.push_back(fmt::format("{}{} {:+.3f}", output, a, driver.shifts[a]));
    return join(parts, ", ");
  }

  [[nodiscard]] std::string drivers_section() const {
    if (!result_.driven || !result_.binding) return "";
    const DrivenAction& driven = *result_.driven;
    const auto listed = [&](const std::vector<double>& values, std::string_view name) {
      std::vector<std::string> parts;
      for (const double value : values) parts.push_back(fmt::format("{}{} = {:.3g}", name, parts.size(), value));
      return abridge(parts, detail_.verbose ? parts.size() : kItemsShown);
    };
    const std::string_view output = driven.output.size() == driven.action.size() ? "a" : "score";
    const std::string raw =
        driven.output == driven.action ? "" : " (the network gives " + listed(driven.output, output) + ")";

    TextTable table("lll");
    const std::size_t shown =
        std::min(driven.drivers.size(), detail_.verbose ? driven.drivers.size() : detail_.drivers);
    for (const DrivenAction::Driver& driver : std::span(driven.drivers).first(shown)) {
      const auto view =
          std::ranges::find_if(result_.neurons, [&](const View& one) { return one.neuron == driver.neuron; });
      const std::optional<std::size_t> rule = view != result_.neurons.end() ? view->inferred : std::nullopt;
      table.add({fmt::format("{} = {:.3g}", print_name(driver.name), driver.response), shifts_text(driver, output),
                 rule ? print(program_, {view->neuron, *rule}) + ": " + rule_text(*view, *rule) : "no rule"});
    }
    return fmt::format("Action: {}{}\n{}\nDriven by (what each adds to the action, against being silent)\n{}{}\n",
                       listed(driven.action, "a"), raw, binding_text(*result_.binding), table.text(),
                       more_line(driven.drivers.size() - shown));
  }

  const ExplainResult& result_;
  const Program& program_;
  const Explanation& found_;
  ExplainDetail detail_;
  BriefFormulas brief_;
  Interpreter numbering_;
  bool is_abridged_ = false;
};

}  // namespace

std::string to_text(const ExplainResult& result, const ExplainDetail& detail) {
  return ExplanationText(result, detail).text();
}

std::string to_text(const ExplainSummary& summary, bool resolved) {
  std::string text = fmt::format("{}, {} in conflict", counted(summary.steps, "step"), with_commas(summary.conflicts));
  if (summary.undecided > 0) text += fmt::format(", {} undecided", with_commas(summary.undecided));
  if (summary.not_proved_best > 0)
    text += fmt::format(", {} resolved without a proof that the choice is best", with_commas(summary.not_proved_best));
  if (summary.dropped_rows > 0)
    text += fmt::format(", {} left out for a missing value", counted(summary.dropped_rows, "row"));
  if (summary.has_states) {
    text += "; the joint program contains the state at " + percent(share_of(summary.containing_before, summary.steps));
    if (resolved)
      text += " before resolving and " + percent(share_of(summary.containing_after, summary.steps)) + " after";
  }
  return text + '\n' + (summary.binding ? binding_text(*summary.binding) : "");
}

}  // namespace lpcheck
