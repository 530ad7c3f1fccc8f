#include "frontends/workflows/explain_trace.hpp"

#include <algorithm>

#include "frontends/binding/logs/log_evidence.hpp"
#include "lib/effects/action_effects.hpp"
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

}  // namespace

ExplainSummary explain_trace(Explainer& explainer, const TraceSource& source,
                             const std::optional<NetworkRequest>& network, std::size_t drivers, const StepSink& sink) {
  const Analysis& analysis = explainer.analysis();
  require_interpreter(analysis.program(), analysis.file().name);
  const Trace trace = open_trace(source, analysis.program(), Passes::kLive).trace;
  std::vector<std::string> columns = analysis.program().neuron_names();
  if (!network) return explain_steps(explainer, trace, columns, std::nullopt, sink);

  StepDrivers followed(analysis.file(), *network, trace, drivers, columns);
  if (followed.reads_states()) require_every_step(network->policy, source);
  const StepActions actions{std::bind_front(&StepDrivers::load, &followed),
                            std::bind_front(&StepDrivers::step, &followed)};
  ExplainSummary summary = explain_steps(explainer, trace, columns, actions, sink);
  summary.binding = followed.binding();
  return summary;
}

}  // namespace lpcheck
