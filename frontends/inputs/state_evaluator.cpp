#include "frontends/inputs/state_evaluator.hpp"

#include <algorithm>
#include <cmath>

namespace lpcheck {

std::size_t StateEvaluator::action_width() const {
  const Task* task = known_task(*policy_);
  return task != nullptr && task->discrete ? 1 : policy_->graph.width(policy_->action);
}

StateEvaluator::Outputs StateEvaluator::evaluate(const Columns& states, std::size_t rows) const {
  constexpr std::size_t kMostAtOnce = 32;
  const std::size_t at_once = std::clamp<std::size_t>(rows, 1, kMostAtOnce);
  Tape<double> observer(map_.graph, {&map_.observation, 1}, 1);
  Actor actor(*policy_, at_once);
  Outputs outputs{Columns(policy_->layer().neurons.size()), Columns(action_width())};

  for (std::size_t first = 0; first < rows; first += at_once) {
    const std::size_t count = std::min(at_once, rows - first);
    for (std::size_t i = 0; i < count; ++i) {
      for (std::size_t s = 0; s < map_.states.size(); ++s) observer.values(Graph::kInputNode)[s] = states[s][first + i];
      observer.forward();
      actor.observe(i, observer.values(map_.observation));
    }
    actor.step();
    for (std::size_t i = 0; i < count; ++i) add_outputs(actor, i, outputs);
  }
  return outputs;
}

StateEvaluator::Outputs StateEvaluator::follow(const Batch& batch,
                                               std::map<std::size_t, std::vector<double>>& memories) const {
  Tape<double> observer(map_.graph, {&map_.observation, 1}, 1);
  Actor actor(*policy_, 1);
  Outputs outputs{Columns(policy_->layer().neurons.size()), Columns(action_width())};
  for (const EpisodeRun& run : batch.runs.empty() ? std::vector{EpisodeRun{0, batch.rows}} : batch.runs) {
    std::vector<double>& memory = memories[run.episode];
    memory.resize(policy_->graph.memory());
    actor.recall(0, memory);
    for (std::size_t row = run.begin; row < run.end; ++row) {
      for (std::size_t s = 0; s < map_.states.size(); ++s)
        observer.values(Graph::kInputNode)[s] = batch.columns[s][row];
      observer.forward();
      actor.observe(0, observer.values(map_.observation));
      actor.step();
      add_outputs(actor, 0, outputs);
    }
    memory = actor.memory(0);
  }
  return outputs;
}

void StateEvaluator::add_outputs(Actor& actor, std::size_t sequence, Outputs& outputs) const {
  const std::vector<double> responses = actor.responses(sequence);
  for (std::size_t n = 0; n < responses.size(); ++n) outputs.responses[n].push_back(responses[n]);
  std::vector<double> action = actor.output(sequence);
  if (std::ranges::any_of(action, [](double value) { return std::isnan(value); })) {
    action.assign(action.size(), NAN);
  } else if (const Task* task = known_task(*policy_)) {
    action = task->action_for(std::move(action));
  }
  for (std::size_t a = 0; a < outputs.actions.size(); ++a) outputs.actions[a].push_back(action[a]);
}

}  // namespace lpcheck
