#include "lib/reach/refutation/falsifier.hpp"

#include <bit>

#include "lib/support/parallel.hpp"

namespace lpcheck::reach {
namespace {

constexpr std::size_t kGeneration = 4 * Simulator::kLanes;
constexpr std::size_t kClimbers = 16;
constexpr std::size_t kChangesEach = 4;
/// After so many periods the noise repeats itself.
constexpr std::size_t kLongestNoise = 2048;

}  // namespace

Falsifier::Falsifier(const ClosedLoop& loop, const Property& property, const StopTest& must_stop)
    : loop_(loop),
      property_(property),
      must_stop_(must_stop),
      timetable_(loop.plant, property),
      rewards_lateness_(property.kind == Property::Kind::kAlways && property.from > 0),
      confirmer_(loop, property, must_stop),
      filter_(loop) {
  for (std::size_t side = 0; side < loop.plant.states(); ++side) {
    if (!loop.start.is_fixed(side)) free_sides_.push_back(side);
  }
}

/// A long window is first tried in part, and a slow drift is given more time as the search goes on.
std::size_t Falsifier::periods() const {
  return std::min(timetable_.last(), timetable_.first_inside() + 1000 * (1 + generations_ * generations_ / 16));
}

bool Falsifier::is_start(const Scenario& scenario) {
  IntervalBox point;
  for (std::size_t i = 0; i < scenario.start.size(); ++i) {
    const Enclosure side = loop_.start.enclosure()[i];
    point.push_back(Enclosure::at(std::lerp(side.low, side.high, scenario.start[i])));
  }
  return filter_.over(point) != Truth::kNowhere;
}

/// Extremes that switch at some rate, since those push a plant furthest.
std::vector<float> Falsifier::random_noise(Random& random) const {
  const std::size_t noises = loop_.plant.noises.size();
  std::vector<float> shares(noises * (std::min(timetable_.last(), kLongestNoise) + 1));
  for (std::size_t noise = 0; noise < noises; ++noise) {
    const double rate = std::pow(static_cast<double>(4 * shares.size()), -random.uniform());
    const bool is_extreme = random.uniform() < 0.8;
    const bool is_regular = random.uniform() < 0.3;
    auto share = static_cast<float>(random.below(2));
    double phase = random.uniform();
    for (std::size_t at = noise; at < shares.size(); at += noises) {
      phase += rate;
      if (is_regular ? phase >= 1 : random.uniform() < rate) {
        share = is_extreme ? 1 - share : static_cast<float>(random.uniform());
        phase -= 1;
      }
      shares[at] = share;
    }
  }
  return shares;
}

Scenario Falsifier::at_point(const IntervalBox& point, Random& random) const {
  Scenario scenario{std::vector<double>(loop_.plant.states()), random_noise(random)};
  for (const std::size_t side : free_sides_) {
    const Enclosure whole = loop_.start.enclosure()[side];
    scenario.start[side] = std::clamp((point[side].middle() - whole.low) / whole.width(), 0.0, 1.0);
  }
  return scenario;
}

/// The first two are the lowest and the highest. If there are too many to try, the others are drawn.
Scenario Falsifier::corner(std::size_t number, Random& random) const {
  Scenario scenario{std::vector<double>(loop_.plant.states()), random_noise(random)};
  const bool is_drawn = number > 1 && free_sides_.size() + loop_.plant.noises.size() > 6;
  std::size_t bits = number % 2 == 0 ? number / 2 : ~(number / 2);
  const auto next_bit = [&] {
    const std::size_t bit = is_drawn ? random.below(2) : bits % 2;
    bits = std::rotr(bits, 1);
    return static_cast<float>(bit);
  };
  for (const std::size_t side : free_sides_) scenario.start[side] = next_bit();
  for (std::size_t noise = 0; noise < loop_.plant.noises.size(); ++noise) {
    const float share = next_bit();
    for (std::size_t at = noise; at < scenario.noise.size(); at += loop_.plant.noises.size())
      scenario.noise[at] = share;
  }
  return scenario;
}

Scenario Falsifier::random_scenario(Random& random) {
  constexpr int kMostDraws = 100;
  Scenario scenario{std::vector<double>(loop_.plant.states()), random_noise(random)};
  // Some lie on the faces of the box.
  const double overshoot = random.uniform() < 0.25 ? 0.5 : 0;
  for (int draw = 0; draw == 0 || (draw < kMostDraws && !is_start(scenario)); ++draw) {
    for (const std::size_t side : free_sides_)
      scenario.start[side] = std::clamp(random.uniform(-overshoot, 1 + overshoot), 0.0, 1.0);
  }
  return scenario;
}

std::vector<Scenario> Falsifier::samples() {
  Random random(2);
  std::vector<Scenario> scenarios;
  for (std::size_t i = 0; i < Simulator::kLanes; ++i) {
    const bool is_corner = i < 16 && i < std::size_t{1} << std::min<std::size_t>(free_sides_.size(), 4);
    Scenario scenario = is_corner ? corner(i, random) : random_scenario(random);
    if (is_start(scenario)) scenarios.push_back(std::move(scenario));
  }
  return scenarios;
}

Scenario Falsifier::changed(const Climber& climber) {
  Scenario scenario = climber.scenario;
  const std::size_t noises = loop_.plant.noises.size();
  if (noises > 0 && (free_sides_.empty() || random_.uniform() < 0.6)) {
    const std::size_t length = scenario.noise.size() / noises;
    const auto run = static_cast<std::size_t>(std::pow(static_cast<double>(length), random_.uniform()));
    const std::size_t noise = random_.below(noises);
    const std::size_t first = random_.below(length);
    const auto share = static_cast<float>(random_.below(2));
    for (std::size_t i = first; i < std::min(length, first + run); ++i) scenario.noise[i * noises + noise] = share;
    return scenario;
  }
  const double step = climber.step * std::exp(random_.normal());
  for (const std::size_t side : free_sides_)
    scenario.start[side] = std::clamp(scenario.start[side] + step * random_.normal(), 0.0, 1.0);
  return scenario;
}

std::vector<Scenario> Falsifier::next_generation() {
  std::vector<Scenario> scenarios;
  for (const Climber& climber : climbers_) {
    for (std::size_t i = 0; i < kChangesEach; ++i) scenarios.push_back(changed(climber));
  }
  for (; !suggested_.empty() && scenarios.size() < kGeneration; suggested_.pop_back())
    scenarios.push_back(suggested_.back());
  const std::size_t corners = std::size_t{1}
                              << std::min<std::size_t>(free_sides_.size() + loop_.plant.noises.size(), 6);
  while (corners_tried_ < corners) scenarios.push_back(corner(corners_tried_++, random_));
  // Most claims hold, and are proved at once; so the first generation is small.
  const std::size_t size = generations_ == 0 ? 2 * Simulator::kLanes : kGeneration;
  while (scenarios.size() < size) scenarios.push_back(random_scenario(random_));
  return scenarios;
}

double Falsifier::cost(std::size_t climber, const Score& score) const {
  return rewards_lateness_ && climber % 2 == 1 ? -score.lateness : score.margin;
}

void Falsifier::select(std::span<const Scenario> scenarios, std::span<const Score> scores) {
  constexpr int kMostFailures = 10;
  const std::size_t first_newcomer = climbers_.size() * kChangesEach;
  for (std::size_t c = 0; c < climbers_.size(); ++c) {
    Climber& climber = climbers_[c];
    ++climber.failures;
    for (std::size_t i = c * kChangesEach; i < (c + 1) * kChangesEach; ++i) {
      if (cost(c, scores[i]) < cost(c, climber.score)) climber = {scenarios[i], scores[i], climber.step};
    }
    climber.step = std::min(0.3, climber.step * (climber.failures == 0 ? 1.2 : 0.5));
  }
  climbers_.resize(kClimbers, {.failures = kMostFailures});
  std::vector<std::size_t> newcomers;
  for (std::size_t i = first_newcomer; i < scenarios.size(); ++i) newcomers.push_back(i);
  for (std::size_t c = 0; c < kClimbers; ++c) {
    const auto best = std::ranges::min_element(newcomers, {}, [&](std::size_t i) { return cost(c, scores[i]); });
    if (climbers_[c].failures < kMostFailures && cost(c, climbers_[c].score) <= cost(c, scores[*best])) continue;
    climbers_[c] = {scenarios[*best], scores[*best]};
    newcomers.erase(best);
  }
}

std::optional<Counterexample> Falsifier::advance(double work) {
  const double enough = work_ + work;
  const double work_per_period = simulator()->work_per_period();
  do {
    const std::size_t horizon = periods();
    const std::vector<Scenario> scenarios = next_generation();
    std::vector<Score> scores(scenarios.size());
    const std::size_t batches = scenarios.size() / Simulator::kLanes;
    parallel_for(batches, [&](std::size_t batch) {
      const std::span<const Scenario> part = std::span(scenarios).subspan(batch * Simulator::kLanes, Simulator::kLanes);
      const std::vector<Score> found = simulator()->run(part, horizon);
      std::ranges::copy(found, &scores[batch * Simulator::kLanes]);
    });
    if (must_stop_()) break;
    ++generations_;
    simulations_ += scenarios.size();
    work_ += static_cast<double>(batches * (horizon + 1)) * work_per_period + 3e5;
    for (std::size_t i = 0; i < scenarios.size(); ++i) {
      if (!is_start(scenarios[i])) scores[i] = {};
    }
    const auto worst = std::ranges::min_element(scores, {}, &Score::margin);
    if (worst->margin < convincing_margin_) {
      if (auto found = confirmer_.confirm(scenarios[worst - scores.begin()], horizon)) return found;
      work_ += confirmer_.take_work();
      convincing_margin_ = worst->margin;
    }
    convincing_margin_ *= 0.9;
    select(scenarios, scores);
  } while (work_ < enough);
  return std::nullopt;
}

void Falsifier::suggest(const std::vector<IntervalBox>& points) {
  suggested_.clear();
  for (const IntervalBox& point : points) suggested_.push_back(at_point(point, random_));
}

std::optional<Counterexample> Falsifier::insist_on(const IntervalBox& point) {
  return confirmer_.confirm(at_point(point, random_), periods());
}

}  // namespace lpcheck::reach
