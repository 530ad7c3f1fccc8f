#include "solver/recurrent/sequences.hpp"

#include "lib/network/outputs.hpp"
#include "lib/reach/refutation/witness.hpp"
#include "solver/recurrent/replay.hpp"

namespace lpcheck::recurrent {

Sequences::Sequences(const NetworkProblem& problem, StateBox last, std::size_t lanes, std::size_t steps)
    : problem_(problem),
      last_(std::move(last)),
      steps_(steps),
      assumed_(problem.assumed, problem.network),
      tape_(problem.network.graph, named_nodes(problem.network), lanes, steps),
      shares_(lanes * steps, std::vector<double>(problem.box.names().size())) {}

double Sequences::state(std::size_t lane, std::size_t step, std::size_t position) const {
  const Enclosure side = (is_confined(lane, step) ? last_ : problem_.box).enclosure()[position];
  return std::lerp(side.low, side.high, shares_[lane * steps_ + step][position]);
}

bool Sequences::is_allowed(std::size_t lane, std::size_t step) const {
  return problem_.assumed.kind == Formula::Kind::kTrue ||
         assumed_.at([&](Slot slot) { return state(lane, step, slot.index); }).margin > 0;
}

std::size_t Sequences::valid_steps(std::size_t lane) const {
  std::size_t step = 0;
  while (step < steps_ && is_allowed(lane, step)) ++step;
  return step;
}

void Sequences::draw(Random& random) {
  constexpr int kMostDraws = 100;
  for (std::size_t lane = 0; lane < lanes(); ++lane) {
    const double change_rate = std::pow(4.0 * static_cast<double>(steps_), -random.uniform());
    const double overshoot = random.uniform() < 0.5 ? 0 : 4 * random.uniform();
    for (std::size_t step = 0; step < steps_; ++step) {
      std::vector<double>& shares = shares_at(lane, step);
      if (step > 0) shares = shares_at(lane, step - 1);
      const bool changes = step == 0 || random.uniform() < (step + 1 == steps_ ? 0.5 : change_rate);
      for (int draw = 0; (draw == 0 && changes) || (draw < kMostDraws && !is_allowed(lane, step)); ++draw) {
        const double beyond = draw < kMostDraws / 4 ? overshoot : 0;
        for (double& share : shares) share = std::clamp(random.uniform(-beyond, 1 + beyond), 0.0, 1.0);
      }
    }
  }
}

void Sequences::run() {
  for (std::size_t step = 0; step < steps_; ++step) {
    const std::span<double> inputs = tape_.values(Graph::kInputNode, step);
    for (std::size_t at = 0; at < inputs.size(); ++at) inputs[at] = state(at % lanes(), step, at / lanes());
  }
  tape_.forward();
}

void Sequences::climb(std::span<const Aim> aims, const std::function<double(std::size_t lane)>& rate) {
  tape_.clear_gradients();
  for (std::size_t lane = 0; lane < lanes(); ++lane) {
    for (const auto& [slot, coefficient] : aims[lane].value.terms)
      tape_.gradients(slot.node, aims[lane].step)[slot.index * lanes() + lane] += aims[lane].value.sign * coefficient;
  }
  tape_.backward();
  std::vector<double> before;
  for (std::size_t lane = 0; lane < lanes(); ++lane) {
    const double length = rate(lane);
    for (std::size_t step = 0; step <= aims[lane].step; ++step) {
      std::vector<double>& shares = shares_at(lane, step);
      before = shares;
      for (std::size_t s = 0; s < shares.size(); ++s) {
        const double slope = tape_.gradients(Graph::kInputNode, step)[s * lanes() + lane];
        shares[s] = ascended(shares[s], slope, length, {0, 1});
      }
      if (!is_allowed(lane, step)) shares = before;
    }
  }
}

Sequences::Draft Sequences::draft(std::size_t lane, std::size_t last_step) const {
  Draft made;
  for (std::size_t step = 0; step <= last_step; ++step) {
    made.shares.push_back(shares_[lane * steps_ + step]);
    made.is_confined.push_back(is_confined(lane, step));
  }
  return made;
}

History Sequences::rounded(const Draft& draft, int digits) const {
  const std::vector<std::string>& names = last_.names();
  History history;
  for (std::size_t step = 0; step < draft.shares.size(); ++step) {
    const Box& box = (draft.is_confined[step] ? last_ : problem_.box).exact();
    Point& state = history.emplace_back();
    for (std::size_t s = 0; s < names.size(); ++s)
      state[names[s]] = reach::number_at_share(box.side(names[s]), draft.shares[step][s], digits);
  }
  return history;
}

std::optional<History> Sequences::confirmed(const Draft& draft, const Formula& formula) const {
  for (const int digits : {3, 7, 14}) {
    History history = rounded(draft, digits);
    if (replays(problem_, history, formula)) return history;
  }
  return std::nullopt;
}

}  // namespace lpcheck::recurrent
