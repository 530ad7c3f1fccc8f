#include "solver/programs/explained_steps.hpp"

#include <algorithm>

#include "lib/interpret/interpreter.hpp"
#include "lib/model/runner.hpp"
#include "lib/trace/predicates.hpp"

namespace lpcheck {
namespace {

/// Turns batches of a trace into explained steps.
class StepExplainer {
 public:
  /// The first columns are the program's neurons.
  StepExplainer(Explainer& explainer, const Trace& trace, std::vector<std::string> columns,
                const std::optional<StepActions>& drivers, const StepSink& sink)
      : explainer_(explainer),
        sink_(sink),
        drivers_(drivers),
        interpreter_(explainer.analysis().program()),
        has_step_(trace.has(kStepColumn)),
        columns_(complete_columns(trace, std::move(columns))),
        predicates_(columns_) {
    if (!summary_.has_states) return;
    const RuleJudge& judge = explainer.analysis().judge();
    for (RuleNumber r = 0; r < interpreter_.rules(); ++r) rule_predicate_.push_back(predicates_.add(judge.formula(r)));
    domain_predicate_ = predicates_.add(judge.domain().formula);
  }

  ExplainSummary run(const Trace& trace) && {
    const ScanSummary scan = trace.scan({.columns = columns_, .live = true}, [&](const Batch& batch) {
      return [&, truth = predicates_.evaluate(batch.columns, batch.rows)] {
        if (drivers_) drivers_->load(batch);
        for (std::size_t row = 0, run = 0; row < batch.rows; ++row) {
          if (!batch.runs.empty() && row == batch.runs[run].end) ++run;
          if (!batch.runs.empty()) step_.episode = batch.labels[run];
          if (drivers_) step_.driven = drivers_->step(batch, row, batch.runs.empty() ? 0 : batch.runs[run].episode);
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
  std::vector<std::string> complete_columns(const Trace& trace, std::vector<std::string> columns) {
    const std::vector<std::string> used = explainer_.analysis().program().used_variables();
    summary_.has_states = trace.has_all(used);
    for (const std::string& name : used) {
      if (summary_.has_states && std::ranges::count(columns, name) == 0) columns.push_back(name);
    }
    if (has_step_) step_column_ = place_columns({&kStepColumn, 1}, columns).front();
    return columns;
  }

  void explain_step(const Batch& batch, const std::vector<Bits>& truth, std::size_t row) {
    step_.row = batch.first_step + row;
    if (has_step_) step_.step = batch.columns[step_column_][row];
    interpreter_.joint_program(batch.columns, row, step_.rules);
    const auto broken = [&](RuleNumber rule) { return !truth[rule_predicate_[rule]].test(row); };
    const bool all_hold = summary_.has_states && std::ranges::none_of(step_.rules, broken);
    const Explanation& explanation = step_.explanation =
        explainer_.explain(step_.rules, all_hold && truth[domain_predicate_].test(row));
    step_.conflicting_pairs = explanation.verdict == Verdict::kSat ? 0 : explainer_.conflicting_pairs(step_.rules);
    summary_.conflicts += explanation.verdict == Verdict::kUnsat ? 1 : 0;
    summary_.undecided += explanation.status == Status::kUndecided ? 1 : 0;
    summary_.not_proved_best += explanation.proved_best() == false ? 1 : 0;
    summary_.status = worse(summary_.status, explanation.status);
    if (summary_.has_states) {
      const auto harms = [&](RuleNumber rule) {
        return broken(rule) && !(explanation.joint && std::ranges::binary_search(explanation.joint->dropped, rule));
      };
      step_.culprits.clear();
      if (explanation.clash) std::ranges::copy_if(explanation.clash->rules, std::back_inserter(step_.culprits), broken);
      const bool contains = std::ranges::none_of(step_.rules, harms);
      step_.contains_state = contains;
      summary_.containing_before += all_hold ? 1 : 0;
      summary_.containing_after += contains ? 1 : 0;
    }
    sink_.take(step_);
  }

  Explainer& explainer_;
  const StepSink& sink_;
  const std::optional<StepActions>& drivers_;
  Interpreter interpreter_;
  ExplainSummary summary_;
  bool has_step_;
  std::size_t step_column_ = 0;
  std::vector<std::string> columns_;
  Predicates predicates_;
  std::vector<std::size_t> rule_predicate_;
  std::size_t domain_predicate_ = 0;
  StepExplanation step_;
};

}  // namespace

ExplainSummary explain_steps(Explainer& explainer, const Trace& trace, std::vector<std::string> columns,
                             const std::optional<StepActions>& actions, const StepSink& sink) {
  return StepExplainer(explainer, trace, std::move(columns), actions, sink).run(trace);
}

}  // namespace lpcheck
