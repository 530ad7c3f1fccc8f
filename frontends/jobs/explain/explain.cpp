#include "frontends/jobs/explain/explain.hpp"

#include <algorithm>

#include "frontends/inputs/assignments.hpp"
#include "grammar/printer.hpp"
#include "lib/support/cache.hpp"
#include "lib/support/error.hpp"
#include "lib/support/text.hpp"

namespace lpcheck {
namespace {

constexpr std::size_t kMostExplanations = 16384;

Point read_state(const std::string& text, const Program& program) {
  Point state = parse_assignments(text, program.variables(), "--at");
  std::vector<std::string> missing = program.used_variables();
  std::erase_if(missing, [&](const std::string& name) { return state.contains(name); });
  if (!missing.empty()) refuse("--at: the program also needs a value for {}", abridge(missing));
  return state;
}

/// Turns batches of a trace into explained steps.
class StepExplainer {
 public:
  StepExplainer(Explainer& explainer, const Trace& trace, const StepSink& sink)
      : explainer_(explainer),
        sink_(sink),
        interpreter_(explainer.analysis().program()),
        has_step_(trace.has(kStepColumn)),
        columns_(choose_columns(trace)),
        predicates_(columns_) {
    RuleJudge& judge = explainer.analysis().judge();
    for (RuleNumber r = 0; summary_.has_states && r < interpreter_.rules(); ++r)
      rule_predicate_.push_back(predicates_.add(judge.formula(r)));
  }

  ExplainSummary run(const Trace& trace) && {
    const ScanSummary scan = trace.scan({.columns = columns_, .live = true}, [&](const Batch& batch) {
      return [&, truth = predicates_.evaluate(batch.columns, batch.rows)] {
        for (std::size_t row = 0, run = 0; row < batch.rows; ++row) {
          if (!batch.runs.empty() && row == batch.runs[run].end) ++run;
          if (!batch.runs.empty()) step_.episode = batch.labels[run];
          explain_step(batch, truth, row);
        }
        sink_.flush();
      };
    });
    summary_.steps = scan.steps;
    summary_.dropped_rows = scan.dropped_rows;
    return summary_;
  }

 private:
  std::vector<std::string> choose_columns(const Trace& trace) {
    const Program& program = explainer_.analysis().program();
    std::vector<std::string> columns = program.neuron_names();
    summary_.has_states = trace.has_all(program.used_variables());
    if (summary_.has_states) std::ranges::copy(program.used_variables(), std::back_inserter(columns));
    if (has_step_) columns.push_back(kStepColumn);
    return columns;
  }

  void explain_step(const Batch& batch, const std::vector<Bits>& truth, std::size_t row) {
    step_.row = batch.first_step + row;
    if (has_step_) step_.step = batch.columns.back()[row];
    interpreter_.joint_program(batch.columns, row, step_.rules);
    const Explanation& explanation = step_.explanation = explainer_.explain(step_.rules);
    summary_.conflicts += explanation.verdict == Verdict::kUnsat ? 1 : 0;
    summary_.undecided += explanation.status == Status::kUndecided ? 1 : 0;
    summary_.status = worse(summary_.status, explanation.status);
    if (summary_.has_states) {
      const auto broken = [&](RuleNumber rule) { return !truth[rule_predicate_[rule]].test(row); };
      const auto harms = [&](RuleNumber rule) {
        return broken(rule) && !(explanation.joint && std::ranges::binary_search(explanation.joint->dropped, rule));
      };
      step_.culprits.clear();
      if (explanation.clash) std::ranges::copy_if(explanation.clash->rules, std::back_inserter(step_.culprits), broken);
      const bool contains = std::ranges::none_of(step_.rules, harms);
      step_.contains_state = contains;
      summary_.containing_before += std::ranges::none_of(step_.rules, broken) ? 1 : 0;
      summary_.containing_after += contains ? 1 : 0;
    }
    sink_.take(step_);
  }

  Explainer& explainer_;
  const StepSink& sink_;
  Interpreter interpreter_;
  ExplainSummary summary_;
  bool has_step_;
  std::vector<std::string> columns_;
  Predicates predicates_;
  std::vector<std::size_t> rule_predicate_;
  StepExplanation step_;
};

}  // namespace

Explainer::Explainer(Analysis& analysis, bool resolve) : analysis_(analysis) {
  if (resolve) resolver_.emplace(analysis.judge());
}

Explanation Explainer::explain(const RuleSet& rules) {
  Explanation found{analysis_.judge().decide(rules)};
  const bool conflicting = found.verdict == Verdict::kUnsat;
  if (conflicting) found.clash = clash_of(analysis_.judge().core(rules));
  if (found.verdict == Verdict::kSat || (conflicting && resolver_)) {
    found.joint = cached(joints_, rules, kMostExplanations, [&] { return joint_of(rules, conflicting); });
  }
  found.status = found.joint ? Status::kPass : conflicting && !resolver_ ? Status::kFail : Status::kUndecided;
  return found;
}

std::shared_ptr<const Explanation::Joint> Explainer::joint_of(const RuleSet& rules, bool conflicting) {
  const std::optional<RuleSet> dropped = conflicting && resolver_ ? resolver_->rules_to_drop(rules) : RuleSet();
  if (!dropped) return nullptr;
  RuleSet kept;
  std::ranges::set_difference(rules, *dropped, std::back_inserter(kept));
  const std::optional<Formula> formula = analysis_.judge().reduced_joint(kept);
  if (!formula) return nullptr;
  return std::make_shared<const Explanation::Joint>(Explanation::Joint{*formula, print(*formula), *dropped});
}

std::shared_ptr<const Explanation::Clash> Explainer::clash_of(const RuleSet& core) {
  return cached(clashes_, core, kMostExplanations, [&]() -> std::shared_ptr<const Explanation::Clash> {
    const std::optional<Core> clauses = analysis_.judge().clashing_predicates(core);
    if (!clauses) return nullptr;
    std::vector<Formula> predicates;
    for (const Clause& clause : *clauses) predicates.push_back(clause.predicate);
    return std::make_shared<const Explanation::Clash>(
        Explanation::Clash{core, *clauses, print(conjunction(predicates))});
  });
}

ExplainResult explain(const ProgramFile& file, const ExplainRequest& request) {
  const Program& program = file.program;
  if (!request.responses && !request.state) refuse("explain needs --response, --at or --trace");
  if (request.responses) require_interpreter(program, file.name);
  const Point responses =
      request.responses ? parse_assignments(*request.responses, program.neuron_names(), "--response") : Point();
  const Point state = request.state ? read_state(*request.state, program) : Point();
  ExplainResult result{.file = file, .in_domain = !request.state || holds(program.domain(), state)};
  if (request.state) result.state = state;

  Analysis analysis(file, request.solver);
  RuleSet rules;
  for (std::size_t n = 0; n < program.neurons.size(); ++n) {
    const Neuron& neuron = program.neurons[n];
    ExplainResult::NeuronView view{n};
    if (const auto given = responses.find(neuron.name); given != responses.end()) {
      view.response = given->second;
      view.inferred = neuron.infer(given->second);
    }
    for (std::size_t r = 0; r < neuron.rules.size(); ++r) {
      const auto number = static_cast<RuleNumber>(result.reduced.size());
      result.reduced.push_back(analysis.judge().reduced(number));
      const bool is_true = request.state && holds(neuron.rules[r].formula, state);
      if (is_true) view.holding.push_back(r);
      if (request.responses ? view.inferred == r : is_true) rules.push_back(number);
    }
    if (view.response || request.state) result.neurons.push_back(std::move(view));
  }
  // Outside the domain, rules that all hold may still conflict within it.
  if (!request.responses && !result.in_domain)
    refuse("--at: this state is outside the domain of {}: {}", file.name, print(program.domain()));

  Explainer explainer(analysis, request.resolve);
  result.explanation = explainer.explain(rules);
  if (const auto& resolver = explainer.resolver()) result.weighted_by_precision = resolver->uses_precision();
  if (result.explanation.clash && request.state) {
    std::ranges::copy_if(result.explanation.clash->rules, std::back_inserter(result.culprits),
                         [&](RuleNumber rule) { return !holds(analysis.judge().formula(rule), state); });
  }
  return result;
}

ExplainSummary explain_trace(Explainer& explainer, const TraceSource& source, const StepSink& sink) {
  const Analysis& analysis = explainer.analysis();
  require_interpreter(analysis.program(), analysis.file().name);
  const Trace trace = open_trace(source, analysis.program(), Passes::kLive).trace;
  return StepExplainer(explainer, trace, sink).run(trace);
}

}  // namespace lpcheck
