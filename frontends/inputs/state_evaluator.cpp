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
  const Task* task = known_task(*policy_);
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
    for (std::size_t i = 0; i < count; ++i) {
      const std::vector<double> responses = actor.responses(i);
      for (std::size_t n = 0; n < responses.size(); ++n) outputs.responses[n].push_back(responses[n]);
      std::vector<double> action = actor.output(i);
      if (std::ranges::any_of(action, [](double value) { return std::isnan(value); })) {
        action.assign(action.size(), NAN);
      } else if (task != nullptr) {
        action = task->action_for(std::move(action));
      }
      for (std::size_t a = 0; a < outputs.actions.size(); ++a) outputs.actions[a].push_back(action[a]);
    }
  }
  return outputs;
}

}  // namespace lpcheck
