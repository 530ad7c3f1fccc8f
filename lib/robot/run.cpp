#include "lib/robot/run.hpp"

#include <algorithm>
#include <cmath>

#include "lib/support/error.hpp"

namespace lpcheck {
namespace {

std::vector<PhysicsAddress> changed_constants(const RobotPlant& plant) {
  std::vector<PhysicsAddress> changed;
  const auto add = [&](const RobotPlant::Assignment& assignment) {
    for (const auto& [address, value] : assignment) {
      if (PhysicsModel::kind_of(address) == FieldKind::kConstant) changed.push_back(address);
    }
  };
  std::ranges::for_each(plant.settings, add);
  std::ranges::for_each(plant.events, add, &RobotPlant::Event::changes);
  return changed;
}

}  // namespace

RobotRun::RobotRun(const RobotPlant& plant) : plant_(plant), physics_(plant.model, changed_constants(plant)) {
  std::vector<Register> times;
  std::vector<Register> delayed;
  for (const RobotPlant::Assignment& setting : plant.settings) settings_.push_back(stage_for(setting));
  for (const RobotPlant::Event& event : plant.events) {
    events_.push_back(stage_for(event.changes));
    times.push_back(event.time);
  }
  for (const RobotPlant::Delay& delay : plant.delays) {
    times.push_back(delay.seconds);
    std::ranges::copy(delay.sources, std::back_inserter(delayed));
  }
  timing_ = stage_for({}, times);
  control_ = stage_for(plant.control, delayed);

  std::vector<Register> observed = plant.observation;
  std::ranges::copy(delayed, std::back_inserter(observed));
  for (const RobotPlant::History& history : plant.histories)
    std::ranges::copy(history.sources, std::back_inserter(observed));
  for (const std::optional<Register>& place : {plant.reward, plant.stops}) {
    if (place) observed.push_back(*place);
  }
  for (const RobotRequirement& each : plant.requirements) {
    observed.insert(observed.end(), {each.condition.holds, each.condition.margin, each.meets_premise});
    std::ranges::copy(each.parts, std::back_inserter(observed));
    for (const RobotRequirement::Comparison& shown : each.comparisons)
      observed.insert(observed.end(), {shown.value, shown.limit});
  }
  observing_ = stage_for({}, observed);
}

RobotRun::Stage RobotRun::stage_for(const RobotPlant::Assignment& assignment, std::vector<Register> wanted) {
  Stage stage;
  for (const auto& [address, value] : assignment) {
    stage.stores.emplace_back(&physics_.at(address), value);
    stage.changes_model |= PhysicsModel::kind_of(address) == FieldKind::kConstant;
    wanted.push_back(value);
  }
  stage.routine = plant_.calculation.routine_for(wanted);
  for (const Register input : stage.routine.inputs) {
    if (plant_.probes.contains(input)) stage.loads.emplace_back(input, &physics_.at(plant_.probes.at(input)));
  }
  return stage;
}

void RobotRun::run(const Stage& stage) {
  for (const auto& [place, source] : stage.loads) values_[place] = *source;
  stage.routine.run(values_);
  for (const auto& [target, place] : stage.stores) *target = values_[place];
}

void RobotRun::start(const Scenario& scenario) {
  values_ = plant_.calculation.first_values();
  for (std::size_t p = 0; p < plant_.parameters.size(); ++p) values_[plant_.parameters[p]] = scenario.values[p];
  tick_ = 0;
  judged_.clear();
  for (const RobotRequirement& each : plant_.requirements)
    judged_.push_back({.parts = std::vector(each.parts.size(), HUGE_VAL)});
  if (!plant_.noises.empty()) noise_.emplace(scenario.noise_seed);

  physics_.reset(plant_.keyframe);
  for (const Stage& setting : settings_) run(setting);
  physics_.take_changes();
  physics_.forward();
  instability_ = physics_.instability();

  run(timing_);
  event_ticks_.clear();
  for (const RobotPlant::Event& event : plant_.events) {
    // An event that never came would let a run pass without it.
    const double tick = std::round(values_[event.time] / plant_.model.timestep());
    if (!(tick >= 0 && tick < static_cast<double>(plant_.steps * plant_.substeps)))
      refuse("{}: a change at {} s is not within the run, which ends at the horizon", plant_.file, values_[event.time]);
    event_ticks_.push_back(tick);
  }
  keep_events_apart();
  draw_noise();
  fill_memories();
  observe();
}

/// A force that is cleared within the same step of the physics would never act, so it lasts for one.
void RobotRun::keep_events_apart() {
  const std::vector<RobotPlant::Event>& events = plant_.events;
  const std::vector<double> rounded = event_ticks_;
  const auto address = &RobotPlant::Assignment::value_type::first;
  for (std::size_t later = 0; later < events.size(); ++later) {
    for (std::size_t earlier = 0; earlier < events.size(); ++earlier) {
      const RobotPlant::Assignment& own = events[later].changes;
      if (rounded[earlier] == rounded[later] && values_[events[earlier].time] < values_[events[later].time] &&
          std::ranges::find_first_of(own, events[earlier].changes, {}, address, address) != own.end())
        event_ticks_[later] = std::min(rounded[later] + 1, static_cast<double>(plant_.steps * plant_.substeps - 1));
    }
  }
}

/// What is remembered from before the start is the value at the start.
void RobotRun::fill_memories() {
  rings_.clear();
  for (const RobotPlant::Delay& delay : plant_.delays) {
    const double ticks = std::round(values_[delay.seconds] / plant_.model.timestep());
    if (!(ticks >= 0)) refuse("{}: a delay is {} s, and must be 0 or more", plant_.file, values_[delay.seconds]);
    const double kept = std::min(ticks, static_cast<double>(plant_.steps * plant_.substeps + 1));
    rings_.emplace_back(static_cast<std::size_t>(kept) * delay.sources.size());
    values_[delay.is_none] = ticks == 0 ? 1 : 0;
  }
  // One may remember another, and each pass settles one more level of that.
  for (std::size_t pass = 0; pass < plant_.delays.size() + plant_.histories.size(); ++pass) {
    run(observing_);
    for (std::size_t d = 0; d < rings_.size(); ++d) {
      const std::vector<Register>& sources = plant_.delays[d].sources;
      for (std::size_t i = 0; i < rings_[d].size(); ++i) rings_[d][i] = values_[sources[i % sources.size()]];
    }
    recall_delayed();
    for (const auto& [sources, earlier, starts_at_zero] : plant_.histories) {
      for (std::size_t i = 0; i < earlier.size() && !starts_at_zero; ++i)
        values_[earlier[i]] = values_[sources[i % sources.size()]];
    }
  }
}

void RobotRun::recall_delayed() {
  for (std::size_t d = 0; d < rings_.size(); ++d) {
    if (rings_[d].empty()) continue;
    const std::vector<Register>& earlier = plant_.delays[d].earlier;
    const std::size_t oldest = tick_ * earlier.size() % rings_[d].size();
    for (std::size_t i = 0; i < earlier.size(); ++i) values_[earlier[i]] = rings_[d][oldest + i];
  }
}

void RobotRun::step_physics() {
  for (std::size_t e = 0; e < events_.size(); ++e) {
    if (event_ticks_[e] != static_cast<double>(tick_)) continue;
    run(events_[e]);
    if (events_[e].changes_model) physics_.take_changes();
  }
  run(control_);
  for (std::size_t d = 0; d < rings_.size(); ++d) {
    if (rings_[d].empty()) continue;
    const std::vector<Register>& sources = plant_.delays[d].sources;
    const std::size_t oldest = tick_ * sources.size() % rings_[d].size();
    for (std::size_t i = 0; i < sources.size(); ++i) rings_[d][oldest + i] = values_[sources[i]];
  }
  physics_.step();
  values_[plant_.time] = static_cast<double>(++tick_) * plant_.model.timestep();
  recall_delayed();
}

void RobotRun::step(std::span<const double> action) {
  if (instability_) return;
  for (std::size_t a = 0; a < action.size(); ++a) {
    values_[plant_.action[a]] = action[a];
    if (!std::isfinite(action[a])) instability_ = "the policy's action is not finite";
  }
  for (std::size_t substep = 0; substep < plant_.substeps; ++substep) step_physics();
  if (!instability_) instability_ = physics_.instability();
  if (instability_) return;
  draw_noise();
  observe();
}

void RobotRun::draw_noise() {
  for (const RobotPlant::Noise& noise : plant_.noises) values_[noise.place] = noise_->uniform(noise.low, noise.high);
}

void RobotRun::observe() {
  run(observing_);
  observed_ = values_;
  observation_.clear();
  for (const Register place : plant_.observation) observation_.push_back(observed_[place] + 0.0);  // no -0
  for (std::size_t r = 0; r < judged_.size(); ++r) judge(plant_.requirements[r], judged_[r]);
  for (const auto& [sources, earlier, starts_at_zero] : plant_.histories) {
    for (std::size_t i = 0; i < earlier.size(); ++i) {
      const std::size_t later = i + sources.size();
      values_[earlier[i]] = observed_[later < earlier.size() ? earlier[later] : sources[later - earlier.size()]];
    }
  }
}

void RobotRun::judge(const RobotRequirement& requirement, Judged& judged) const {
  const std::size_t step = steps_taken();
  if (step < requirement.first_step || step > requirement.last_step) return;
  const bool holds = value(requirement.condition.holds) == 1;
  judged.has_held |= holds;
  judged.meets_premise |= value(requirement.meets_premise) == 1;
  const bool fails = requirement.is_always ? !holds : step == requirement.last_step && !judged.has_held;
  if (fails && !judged.failed_at) judged.failed_at = step;
  const double margin = value(requirement.condition.margin);
  // Every run has the margin of the start, which would hide how the others differ.
  const bool is_start = step == 0 && requirement.last_step > 0;
  if (std::isnan(margin) || is_start) return;
  for (std::size_t p = 0; p < judged.parts.size(); ++p)
    judged.parts[p] = std::min(judged.parts[p], value(requirement.parts[p]));
  const double before = judged.margin.value_or(margin);
  judged.margin = requirement.is_always ? std::min(before, margin) : std::max(before, margin);
}

std::vector<RunOutcome> RobotRun::outcomes() const {
  std::vector<RunOutcome> all;
  for (std::size_t r = 0; r < judged_.size(); ++r) {
    const Judged& judged = judged_[r];
    const bool is_unmet = !plant_.requirements[r].is_always && !judged.has_held;
    all.push_back({judged.margin.value_or(0), instability_ || judged.failed_at || is_unmet, judged.meets_premise,
                   instability_ && !judged.failed_at, judged.parts});
  }
  return all;
}

}  // namespace lpcheck
