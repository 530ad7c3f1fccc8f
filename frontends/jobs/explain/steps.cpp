#include "frontends/jobs/explain/steps.hpp"

#include <algorithm>
#include "frontends/inputs/logs/log_evidence.hpp"
#include "frontends/jobs/ablate/action_effects.hpp"
#include "lib/model/runner.hpp"

namespace lpcheck {
namespace {

/// Follows a trace with a policy: on its states if it has them, and otherwise on its responses.
class StepDrivers {
 public:
  /// The first columns are the program's neurons. This appends the states that it needs.
  StepDrivers(const ProgramFile& file, const NetworkRequest& network, const Trace& trace, std::size_t count,
              std::vector<std::string>& columns)
      : context_{&file, &trace, BindingContext::Comparison::kByCaller, true},
        inputs_(inputs_in(network, context_)),
        finder_(file, network.policy, inputs_),
        count_(count),
        first_state_(columns.size()) {
    std::ranges::copy(finder_.states(), std::back_inserter(columns));
    if (!inputs_) return;
    evidence_.emplace(*inputs_, network, context_, true, columns);
    if (inputs_->is_recurrent() && trace.has(kStepColumn)) step_ = place_columns({&kStepColumn, 1}, columns).front();
  }

  [[nodiscard]] bool reads_states() const { return inputs_.has_value(); }

  void load(const Batch& batch) {
    finder_.copies().load(std::span(batch.columns).subspan(first_state_, finder_.states().size()), batch.rows);
    if (evidence_) evidence_->visit(batch)();
  }

  [[nodiscard]] DrivenAction step(const Batch& batch, std::size_t row, std::size_t episode) {
    SilencedCopies& copies = finder_.copies();
    for (std::size_t n = 0; !inputs_ && n < finder_.positions().size(); ++n) {
      if (const std::optional<std::size_t> position = finder_.positions()[n])
        copies.impose(*position, batch.columns[n][row]);
    }
    if (inputs_ && inputs_->is_recurrent()) {
      memories_.enter(episode, step_ ? std::optional(batch.columns[*step_][row]) : std::nullopt, copies.memory(),
                      [&] { return batch.where(row); });
    }
    return finder_.step(row, count_);
  }

  /// After the pass.
  [[nodiscard]] Binding binding() {
    if (evidence_) evidence_->conclude();
    return inputs_ ? inputs_->binding : finder_.binding();
  }

 private:
  static std::optional<BoundInputs> inputs_in(const NetworkRequest& network, const BindingContext& context) {
    const bool is_mapped = network.mapping.states || network.mapping.observation;
    if (!is_mapped &&
        (sees_images(network.policy.policy) || !context.log->has_all(context.program->program.variables())))
      return std::nullopt;
    require_neurons_to_silence(network.policy);
    return bind_policy(network, context);
  }

  BindingContext context_;
  std::optional<BoundInputs> inputs_;
  DriverFinder finder_;
  std::size_t count_;
  std::size_t first_state_;
  std::optional<std::size_t> step_;
  std::optional<LogEvidence> evidence_;
  EpisodeFollower memories_;
};

/// Turns batches of a trace into explained steps.
class StepExplainer {
 public:
  /// The first columns are the program's neurons. `drivers` may be null.
  StepExplainer(Explainer& explainer, const Trace& trace, std::vector<std::string> columns, StepDrivers* drivers,
                const StepSink& sink)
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
        if (drivers_ != nullptr) drivers_->load(batch);
        for (std::size_t row = 0, run = 0; row < batch.rows; ++row) {
          if (!batch.runs.empty() && row == batch.runs[run].end) ++run;
          if (!batch.runs.empty()) step_.episode = batch.labels[run];
          if (drivers_ != nullptr)
            step_.driven = drivers_->step(batch, row, batch.runs.empty() ? 0 : batch.runs[run].episode);
          explain_step(batch, truth, row);
        }
        sink_.flush();
      };
    });
    summary_.steps = scan.steps;
    summary_.dropped_rows = scan.dropped_rows;
    if (drivers_ != nullptr) summary_.binding = drivers_->binding();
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
  StepDrivers* drivers_;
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

ExplainSummary explain_trace(Explainer& explainer, const TraceSource& source,
                             const std::optional<NetworkRequest>& network, std::size_t drivers, const StepSink& sink) {
  const Analysis& analysis = explainer.analysis();
  require_interpreter(analysis.program(), analysis.file().name);
  const Trace trace = open_trace(source, analysis.program(), Passes::kLive).trace;
  std::vector<std::string> columns = analysis.program().neuron_names();
  if (!network) return StepExplainer(explainer, trace, columns, nullptr, sink).run(trace);

  StepDrivers followed(analysis.file(), *network, trace, drivers, columns);
  if (followed.reads_states()) require_every_step(network->policy, source);
  return StepExplainer(explainer, trace, columns, &followed, sink).run(trace);
}

}  // namespace lpcheck
