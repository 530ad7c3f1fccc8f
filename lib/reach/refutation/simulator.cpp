#include "lib/reach/refutation/simulator.hpp"

#include "lib/support/random.hpp"

namespace lpcheck::reach {
namespace {

std::vector<NodeId> nodes_wanted_of(const Controller& controller) {
  std::vector<NodeId> nodes{Graph::kInputNode};
  for (const Slot slot : controller.outputs) nodes.push_back(slot.node);
  for (const Slot slot : controller.next_memory) nodes.push_back(slot.node);
  return nodes;
}

double at_share(const Interval& range, double share) {
  return std::lerp(range.low->value.to_double(), range.high->value.to_double(), share);
}

}  // namespace

Simulator::Simulator(const ClosedLoop& loop, const Property& property, const StopTest& must_stop)
    : loop_(loop),
      must_stop_(must_stop),
      is_always_(property.kind == Property::Kind::kAlways),
      timetable_(loop.plant, property),
      expressions_(loop.plant.expressions),
      condition_(property.formula, loop, expressions_),
      sensors_(expressions_, loop.controller.sensed),
      dynamics_(expressions_, loop.plant.dynamics),
      tape_(loop.controller.graph, nodes_wanted_of(loop.controller), kLanes),
      variables_(loop.variables() * kLanes),
      change_(loop.plant.states() * kLanes),
      memory_(loop.controller.memory() * kLanes),
      quantities_(condition_.quantities().size()) {
  for (const std::string& name : property.shown) shown_.push_back(loop.plant.names.at(name));
  std::vector<Expr> wanted = condition_.quantities();
  wanted.insert(wanted.end(), shown_.begin(), shown_.end());
  readings_ = Evaluator(expressions_, wanted);
  if (loop.plant.period) choose_steps();
}

/// Doubles the steps until that hardly changes the first period of some random starts.
void Simulator::choose_steps() {
  constexpr std::size_t kMostSteps = 1024;
  Random random(0);
  std::vector<Scenario> scenarios(kLanes, {{}, std::vector<float>(loop_.plant.noises.size(), 1)});
  for (Scenario& scenario : scenarios) {
    while (scenario.start.size() < loop_.plant.states()) scenario.start.push_back(random.uniform());
  }
  std::vector<double> coarser;
  for (steps_ = 1; steps_ < kMostSteps; steps_ *= 2) {
    reset(scenarios);
    act(scenarios, 0);
    for (std::size_t step = 0; step < steps_; ++step) move(timetable_.period() / static_cast<double>(steps_));
    std::size_t agreeing = 0;
    for (std::size_t i = 0; i < coarser.size(); ++i)
      agreeing += std::abs(coarser[i] - variables_[i]) <= 1e-5 * (1 + std::abs(variables_[i])) ? 1 : 0;
    if (agreeing * 100 >= variables_.size() * 95) return;
    coarser = variables_;
  }
}

double Simulator::work_per_period() const {
  const Graph& graph = loop_.controller.graph;
  const std::size_t plant = (loop_.plant.period ? 4 : 1) * dynamics_.size() + 2 * readings_.size() + 10;
  return kLanes * (0.05 * static_cast<double>(graph.weights().size()) + 0.5 * static_cast<double>(graph.value_count()) +
                   1.5 * static_cast<double>(steps_ * plant + sensors_.size()));
}

void Simulator::reset(std::span<const Scenario> scenarios) {
  std::ranges::fill(variables_, 0);
  std::ranges::fill(memory_, 0);
  for (std::size_t i = 0; i < loop_.plant.states(); ++i) {
    const Interval side = loop_.start.exact().side(loop_.start.names()[i]);
    for (std::size_t lane = 0; lane < kLanes; ++lane)
      variables_[i * kLanes + lane] = at_share(side, scenarios[lane % scenarios.size()].start[i]);
  }
}

void Simulator::act(std::span<const Scenario> scenarios, std::size_t period) {
  const Plant& plant = loop_.plant;
  const Controller& controller = loop_.controller;
  for (std::size_t i = 0; i < plant.noises.size(); ++i) {
    for (std::size_t lane = 0; lane < scenarios.size(); ++lane) {
      const std::vector<float>& shares = scenarios[lane].noise;
      variables_[(plant.states() + i) * kLanes + lane] =
          at_share(plant.noises[i], shares[(period * plant.noises.size() + i) % shares.size()]);
    }
  }
  sensors_.evaluate(variables_, kLanes);
  auto input = tape_.values(Graph::kInputNode).begin();
  for (const Expr sensed : controller.sensed) input = std::ranges::copy(sensors_.values(sensed), input).out;
  std::ranges::copy(memory_, input);
  tape_.forward();
  const auto lanes_of = [&](Slot slot) { return tape_.values(slot.node).subspan(slot.index * kLanes, kLanes); };
  for (std::size_t i = 0; i < controller.outputs.size(); ++i)
    std::ranges::copy(lanes_of(controller.outputs[i]), &variables_[(plant.first_output() + i) * kLanes]);
  for (std::size_t i = 0; i < controller.memory(); ++i)
    std::ranges::copy(lanes_of(controller.next_memory[i]), &memory_[i * kLanes]);
}

void Simulator::move(double time) {
  const Plant& plant = loop_.plant;
  if (!plant.period) {
    dynamics_.evaluate(variables_, kLanes);
    for (std::size_t i = 0; i < plant.states(); ++i)
      std::ranges::copy(dynamics_.values(plant.dynamics[i]), &variables_[i * kLanes]);
    return;
  }
  // Each stage's weight in the result, and how far ahead along its slope the next stage is.
  constexpr std::array<std::pair<double, double>, 4> kStages{{{1, 0.5}, {2, 0.5}, {2, 1}, {1, 0}}};
  stage_ = variables_;
  std::ranges::fill(change_, 0);
  for (const auto& [weight, ahead] : kStages) {
    dynamics_.evaluate(stage_, kLanes);
    for (std::size_t i = 0; i < plant.states(); ++i) {
      const std::span<const double> slopes = dynamics_.values(plant.dynamics[i]);
      for (std::size_t lane = 0, at = i * kLanes; lane < kLanes; ++lane, ++at) {
        change_[at] += weight * slopes[lane];
        stage_[at] = variables_[at] + ahead * time * slopes[lane];
      }
    }
  }
  for (std::size_t at = 0; at < change_.size(); ++at) variables_[at] += time / 6 * change_[at];
}

void Simulator::judge(double time, bool in_window, std::span<Score> scores) {
  readings_.evaluate(variables_, kLanes);
  for (std::size_t lane = 0; lane < scores.size(); ++lane) {
    for (std::size_t i = 0; i < quantities_.size(); ++i)
      quantities_[i] = readings_.values(condition_.quantities()[i])[lane];
    // Nothing could be confirmed about a value that is no number.
    const bool is_number = std::ranges::all_of(quantities_, [](double value) { return std::isfinite(value); });
    const double margin = is_number ? condition_.margin(quantities_) : kLargestValue;
    Score& score = scores[lane];
    if (in_window) {
      score.margin = is_always_ ? std::min(score.margin, margin) : std::max(score.margin, margin);
    } else if (margin < 0) {
      score.lateness = time + 0.1 * timetable_.period() * margin / (margin - 1);
    }
  }
}

std::vector<Score> Simulator::run(std::span<const Scenario> scenarios, std::size_t periods, const Observer& observer) {
  std::vector<Score> scores(scenarios.size(), {is_always_ ? kLargestValue : -kLargestValue});
  const auto visit = [&](std::size_t period, double offset, bool in_window) {
    judge(timetable_.time(period, offset), in_window, scores);
    if (observer) observer(timetable_.time(period, offset), offset == 0);
  };
  reset(scenarios);
  for (std::size_t period = 0; period <= periods; ++period) {
    if (period % 16 == 0 && must_stop_()) break;
    act(scenarios, period);
    double end = 0;
    for (const Timetable::Stretch& stretch : timetable_.stretches(period)) {
      const double step = stretch.length.middle() / static_cast<double>(steps_);
      for (std::size_t i = 0; i < steps_; ++i) {
        visit(period, stretch.offset + static_cast<double>(i) * step, stretch.in_window);
        move(step);
      }
      end = stretch.offset + stretch.length.middle();
    }
    if (period == timetable_.last()) {
      visit(period, end, true);
      return scores;
    }
  }
  // What has not happened yet still may.
  if (!is_always_) std::ranges::fill(scores, Score());
  return scores;
}

}  // namespace lpcheck::reach
