// As in Planet (Ehlers, ATVA 2017), each closed leaf names the splits that closed it. A split that is not among them
// needs no second half, and the neurons that are named most often are split first. What they name is also kept as a
// *nogood*, as SAT solvers keep learnt clauses, so that no other branch has to find it again.
#include "lib/search/neurons/neuron_search.hpp"

#include <algorithm>
#include <ranges>

namespace lpcheck {

NeuronSearch::NeuronSearch(std::shared_ptr<const Layers> layers, const Cases& cases, std::vector<OpenBox> boxes)
    : cases_(cases), bounder_(std::move(layers)), boxes_(std::move(boxes)) {}

void NeuronSearch::start_case() {
  const OpenBox& box = boxes_.back();
  if (!network_) {
    bounder_.bound(box.sides, box.phases);
    work_ += bounder_.work() + network_.emplace(bounder_).work();
  }
  if (!network_->is_usable()) {
    open_leaves_ = kMostOpenLeaves;
    return;
  }
  const LinearProgram program = network_->program_for(cases_, box.cases.back());
  owners_.assign(program.variables.size() + program.rows.size(), std::nullopt);
  parts_.clear();
  for (const RelaxedNetwork::Neuron& neuron : network_->neurons()) {
    for (const auto& side : neuron.sides) owners_[side.constraint] = parts_.size();
    parts_.push_back(neuron.range);
  }
  activities_.assign(parts_.size(), 0);
  nogoods_.clear();
  conflicts_ = 0;
  conflicts_before_restart_ = kConflictsOfFirstRun;
  work_ += simplex_.emplace(program).work();
}

void NeuronSearch::hold(std::size_t neuron, Enclosure part) {
  const RelaxedNetwork::Neuron& held = network_->neurons()[neuron];
  for (const auto& side : held.sides) simplex_->restrict(side.constraint, held.range_of(side, part));
  parts_[neuron] = part;
}

double NeuronSearch::input_of(const RelaxedNetwork::Neuron& neuron) const {
  double input = neuron.input.constant;
  for (const auto [variable, weight] : neuron.input.terms) input += weight * simplex_->value(variable);
  return input;
}

std::optional<std::size_t> NeuronSearch::neuron_to_split() const {
  constexpr double kNegligibleGap = 1e-7;
  // Where the objective is level, it prefers no neuron, and those that are often culprits go first, even if
  // they are on their functions at this point.
  constexpr double kWeightOfActivity = 1e-4;
  constexpr double kLeastActivity = 0.01;
  std::optional<std::size_t> best;
  double best_score = 0;
  bool is_solution = true;
  for (std::size_t n = 0; n < parts_.size(); ++n) {
    const RelaxedNetwork::Neuron& neuron = network_->neurons()[n];
    if (neuron.activation->pieces_over(parts_[n]).size() == 1) continue;
    const double exact = neuron.activation->image(Enclosure::at(input_of(neuron))).middle();
    const double gap = std::abs(simplex_->value(neuron.output) - exact) - neuron.input.error;
    double score = kWeightOfActivity * activities_[n];
    if (gap > kNegligibleGap * neuron.range.width()) {
      is_solution = false;
      double price = 0;
      for (const auto& side : neuron.sides) price += simplex_->price(side.constraint);
      // The height of a ReLU's triangle, as in BaBSR (Bunel et al., JMLR 2020).
      const double greatest_gap = std::max(gap, -parts_[n].low * parts_[n].high / parts_[n].width());
      score += price * greatest_gap + kWeightOfActivity * kLeastActivity * gap / neuron.range.width();
    }
    if (score <= best_score) continue;
    best = n;
    best_score = score;
  }
  return is_solution ? std::nullopt : best;
}

/// At the kink that is nearest to the input, whose own side comes first.
void NeuronSearch::split(std::size_t neuron, double input) {
  const Enclosure whole = parts_[neuron];
  const auto distance = [&](const LinearPiece& piece) { return std::abs(piece.start - input); };
  const std::span<const LinearPiece> pieces = network_->neurons()[neuron].activation->pieces_over(whole);
  const double kink = std::ranges::min(pieces.subspan(1), {}, distance).start;
  const Enclosure lower{whole.low, kink};
  const Enclosure upper{kink, whole.high};
  splits_.push_back({neuron, whole, input < kink ? upper : lower});
  hold(neuron, input < kink ? lower : upper);
}

void NeuronSearch::learn(const Culprits& culprits) {
  constexpr std::size_t kMostNogoods = 4096;
  if (nogoods_.size() == kMostNogoods) {
    std::ranges::stable_sort(nogoods_, {}, &Nogood::size);
    nogoods_.resize(kMostNogoods / 2);
  }
  Nogood& nogood = nogoods_.emplace_back();
  for (const std::size_t neuron : culprits) nogood.emplace_back(neuron, parts_[neuron]);
}

/// Closes the node if it lies within a nogood. If it does but for one neuron, it splits that, so that one half will.
bool NeuronSearch::follow_nogoods() {
  constexpr double kWorkOfANogood = 30;
  work_ += kWorkOfANogood * static_cast<double>(nogoods_.size());
  const auto is_held = [&](const auto& entry) {
    return entry.second.low <= parts_[entry.first].low && parts_[entry.first].high <= entry.second.high;
  };
  const Nogood::value_type* forced = nullptr;
  for (const Nogood& nogood : std::views::reverse(nogoods_)) {
    const auto open = std::ranges::find_if_not(nogood, is_held);
    if (open == nogood.end()) {
      Culprits culprits;
      for (const auto& entry : nogood) culprits.push_back(entry.first);
      blame(culprits);
      backtrack(std::move(culprits));
      return true;
    }
    if (forced == nullptr && parts_[open->first].within(open->second).width() > 0 &&
        std::all_of(open + 1, nogood.end(), is_held))
      forced = &*open;
  }
  if (forced != nullptr) split(forced->first, parts_[forced->first].within(forced->second).middle());
  return forced != nullptr;
}

void NeuronSearch::blame(const Culprits& culprits) {
  constexpr double kDecay = 0.95;
  for (double& activity : activities_) activity *= kDecay;
  for (const std::size_t neuron : culprits) activities_[neuron] += 1;
}

NeuronSearch::Culprits NeuronSearch::culprits_of_conflict() const {
  Culprits culprits;
  for (const std::size_t constraint : simplex_->conflict()) {
    if (owners_[constraint]) culprits.push_back(*owners_[constraint]);
  }
  std::ranges::sort(culprits);
  culprits.erase(std::ranges::unique(culprits).begin(), culprits.end());
  return culprits;
}

void NeuronSearch::backtrack(Culprits culprits) {
  for (; !splits_.empty(); splits_.pop_back()) {
    Split& last = splits_.back();
    if (std::ranges::binary_search(culprits, last.neuron)) {
      if (!last.of_first_half) {
        last.of_first_half = std::move(culprits);
        return hold(last.neuron, last.second_half);
      }
      Culprits of_both;
      std::ranges::set_union(culprits, *last.of_first_half, std::back_inserter(of_both));
      culprits = std::move(of_both);
      // A neuron with several kinks may still be held by an earlier split.
      if (std::ranges::count(splits_, last.neuron, &Split::neuron) == 1) std::erase(culprits, last.neuron);
      hold(last.neuron, last.whole);
      learn(culprits);
    } else {
      hold(last.neuron, last.whole);
    }
  }
  simplex_.reset();
  boxes_.back().cases.pop_back();
  if (!boxes_.back().cases.empty()) return;
  boxes_.pop_back();
  network_.reset();
}

/// The first splits were chosen before any neuron had been a culprit. Each run is longer, so that one of them ends.
void NeuronSearch::restart() {
  for (; !splits_.empty(); splits_.pop_back()) hold(splits_.back().neuron, splits_.back().whole);
  conflicts_ = 0;
  conflicts_before_restart_ += conflicts_before_restart_ / 2;
}

Candidate NeuronSearch::state() const {
  Candidate candidate;
  for (const Enclosure side : boxes_.back().sides)
    candidate.state.push_back(std::clamp(simplex_->value(candidate.state.size()), side.low, side.high));
  return candidate;
}

void NeuronSearch::visit() {
  if (follow_nogoods()) return;
  const double before = simplex_->work();
  const Simplex::Outcome outcome = simplex_->solve();
  work_ += simplex_->work() - before;
  if (outcome == Simplex::Outcome::kInfeasible) {
    Culprits culprits = culprits_of_conflict();
    blame(culprits);
    learn(culprits);
    backtrack(std::move(culprits));
    if (++conflicts_ >= conflicts_before_restart_) restart();
    return;
  }
  if (outcome == Simplex::Outcome::kOptimal) {
    candidates_.push_back(state());
    if (const std::optional<std::size_t> neuron = neuron_to_split())
      return split(*neuron, input_of(network_->neurons()[*neuron]));
    solutions_.push_back(state());
  }
  ++open_leaves_;
  Culprits all;
  for (const Split& each : splits_) all.push_back(each.neuron);
  std::ranges::sort(all);
  backtrack(std::move(all));
}

void NeuronSearch::advance(double work, const Deadline& deadline) {
  while (!is_over() && work_ < work && solutions_.empty() && !deadline.passed()) {
    if (simplex_) {
      visit();
    } else {
      start_case();
    }
  }
}

}  // namespace lpcheck
