// A claim about the surroundings of thousands of states is as many small claims. Setting up a search takes longer than
// bounding a box does, so all of them first share one set of bounders. Only the boxes that those leave open get a
// search of their own.
#include "solver/verify/near.hpp"

#include <algorithm>
#include <cmath>
#include <functional>
#include <limits>
#include <numeric>

#include "lib/search/attack.hpp"
#include "lib/search/partial/local_proof.hpp"
#include "lib/support/parallel.hpp"
#include "lib/support/pool.hpp"

namespace lpcheck {
namespace {

/// The box around each recorded state, over all the inputs of a requirement's network.
class Surroundings {
 public:
  Surroundings(const BoundRequirements& bound, const BoundRequirement& requirement, const LoggedStates& logged)
      : states_(bound.states),
        inputs_(bound.inputs_of(requirement)),
        near_(requirement.near.value()),
        logged_(logged),
        noise_(requirement.twins ? requirement.twins->noise : Box()) {
    for (const std::string& name : states_) {
      const Interval limits = near_.limits.side(name);
      well_inside_.push_back({limits.low ? enclose(limits.low->value).high : -kInfinity,
                              limits.high ? enclose(limits.high->value).low : kInfinity});
    }
    for (const std::string& name : std::span(inputs_).subspan(states_.size()))
      noise_sides_.push_back(ends_of(noise_.side(name)));
  }

  [[nodiscard]] std::size_t count() const { return logged_.states.size(); }

  [[nodiscard]] TraceState centre(std::size_t number) const {
    TraceState step{logged_.states[number], logged_.places[number]};
    step.state.resize(inputs_.size());
    return step;
  }

  [[nodiscard]] StateBox exact(std::size_t number) const {
    Box box = noise_;
    for (std::size_t s = 0; s < states_.size(); ++s) box.intersect(states_[s], exact_side(number, s));
    return {inputs_, std::move(box)};
  }

  /// It holds the exact box, and mostly takes no exact arithmetic.
  [[nodiscard]] IntervalBox enclosure(std::size_t number) const {
    IntervalBox box;
    for (std::size_t s = 0; s < states_.size(); ++s) {
      Enclosure side = Enclosure::at(logged_.states[number][s]).widened(0);
      if (near_.reaches[s] > 0) side = side.widened(round_up(near_.reaches[s]));
      const bool is_inside = well_inside_[s].low < side.low && side.high < well_inside_[s].high;
      box.push_back(is_inside ? side : ends_of(exact_side(number, s)));
    }
    box.insert(box.end(), noise_sides_.begin(), noise_sides_.end());
    return box;
  }

  /// It holds them all.
  [[nodiscard]] StateBox hull() const {
    IntervalBox sides = enclosure(0);
    for (std::size_t number = 1; number < count(); ++number)
      std::ranges::transform(sides, enclosure(number), sides.begin(), &Enclosure::hull);
    Box box = noise_;
    for (std::size_t s = 0; s < states_.size(); ++s)
      box.intersect(states_[s], {Bound{Rational::of_binary(sides[s].low)}, Bound{Rational::of_binary(sides[s].high)}});
    return {inputs_, std::move(box)};
  }

 private:
  static Enclosure ends_of(const Interval& side) {
    return enclose(side.low.value().value).hull(enclose(side.high.value().value));
  }

  [[nodiscard]] Interval exact_side(std::size_t number, std::size_t s) const {
    const Rational value = Rational::of_decimal(logged_.states[number][s]);
    return near_.around({Bound{value}, Bound{value}}, states_[s], s);
  }

  const std::vector<std::string>& states_;
  const std::vector<std::string>& inputs_;
  const Neighbourhood& near_;
  const LoggedStates& logged_;
  Box noise_;
  IntervalBox noise_sides_;
  IntervalBox well_inside_;
};

/// Looks for a state at which a formula holds, around each recorded state.
class NearSweep {
 public:
  /// A whole search of one box.
  using SearchAround = std::function<Searched(std::size_t number, const Deadline& deadline)>;

  /// `twins` may be null.
  NearSweep(const Network& network, const TwinNetwork* twins, const Surroundings& boxes, const StateBox& hull,
            const Formula& formula)
      : graph_(network.graph),
        boxes_(boxes),
        hull_(hull.enclosure()),
        cases_(Cases::of(network, hull_, hull.simplified(formula))),
        answers_(boxes.count()) {
    if (cases_) layers_ = std::make_shared<const Layers>(graph_, cases_->watched());
    if (twins != nullptr) difference_ = twins->difference_proof(hull, formula);
  }

  Searched run(const SearchAround& search, AfterWitness after, const Deadline& deadline) {
    constexpr double kGrowth = 4;
    // Once there is a witness, the costly bounds only add to the share that is proved.
    constexpr double kShareAfterWitness = 0.1;
    if (is_clear(hull_, Bounds::kAll, deadline)) {
      std::ranges::fill(answers_, Searched{Verdict::kUnsat});
      return {Verdict::kUnsat};
    }
    const std::vector<double> margins = margins_at_centres();
    std::vector<std::size_t> order(margins.size());
    std::iota(order.begin(), order.end(), 0);
    std::ranges::stable_sort(order, std::greater(), [&](std::size_t number) { return margins[number]; });
    search_around(search, order.front(), kFirstSeconds, deadline);
    for (const Bounds bounds : {Bounds::kPlanes, Bounds::kAll}) {
      std::vector<std::size_t> open;
      std::ranges::copy_if(order, std::back_inserter(open),
                           [&](std::size_t n) { return is_open(n) && margins[n] <= 0; });
      const std::size_t size = bounds == Bounds::kPlanes ? kBoxesOfQuickBatch : kBoxesOfCostlyBatch;
      std::optional<Deadline> sooner;
      for (std::size_t first = 0; first < open.size(); first += size) {
        if (has_witness_ && bounds == Bounds::kAll && !sooner) sooner = deadline.share(kShareAfterWitness);
        if (sooner.value_or(deadline).passed() || (has_witness_ && after == AfterWitness::kStop)) break;
        sweep(search, std::span(open).subspan(first, std::min(size, open.size() - first)), bounds,
              sooner.value_or(deadline));
      }
    }
    const auto any_open = [&] { return std::ranges::any_of(order, [&](std::size_t n) { return is_open(n); }); };
    for (int round = 0; !has_witness_ && any_open() && !deadline.passed(); ++round) {
      const double seconds = kFirstSeconds * std::pow(kGrowth, round);
      for (const std::size_t number : order) search_around(search, number, seconds, deadline);
    }
    if (has_witness_) return {Verdict::kSat};
    const auto unknown =
        std::ranges::find(order, Verdict::kUnknown, [&](std::size_t n) { return answers_[n].verdict; });
    if (unknown == order.end()) return {Verdict::kUnsat};
    first_unknown_ = *unknown;
    return {Verdict::kUnknown, any_open() ? Stop::kTimeout : answers_[*unknown].stop};
  }

  [[nodiscard]] std::size_t cleared() const {
    return static_cast<std::size_t>(std::ranges::count(answers_, Verdict::kUnsat, &Searched::verdict));
  }
  [[nodiscard]] std::optional<std::size_t> first_unknown() const { return first_unknown_; }

 private:
  /// Planes clear most boxes, in a tenth of the time that the other bounds take.
  enum class Bounds : bool { kPlanes, kAll };
  static constexpr std::size_t kBoxesOfQuickBatch = 512;
  static constexpr std::size_t kBoxesOfCostlyBatch = 64;
  static constexpr double kFirstSeconds = 0.25;

  void sweep(const SearchAround& search, std::span<const std::size_t> batch, Bounds bounds, const Deadline& deadline) {
    parallel_for(batch.size(), [&](std::size_t i) {
      if (is_clear(boxes_.enclosure(batch[i]), bounds, deadline)) answers_[batch[i]] = {Verdict::kUnsat};
    });
    // A false claim should not have to wait for all the others.
    const auto open = std::ranges::find_if(batch, [&](std::size_t number) { return is_open(number); });
    if (open != batch.end()) search_around(search, *open, kFirstSeconds, deadline);
  }

  void search_around(const SearchAround& search, std::size_t number, double seconds, const Deadline& deadline) {
    if (has_witness_ || !is_open(number) || deadline.passed()) return;
    const auto turn = [&] { return Deadline(std::min(seconds, deadline.seconds_left())); };
    answers_[number] = search(number, turn());
    has_witness_ = answers_[number].verdict == Verdict::kSat;
    if (answers_[number].verdict == Verdict::kUnknown && difference_ &&
        difference_->rules_out(boxes_.enclosure(number), std::numeric_limits<std::size_t>::max(), turn()))
      answers_[number] = {Verdict::kUnsat};
  }

  /// Whether more time might settle it.
  [[nodiscard]] bool is_open(std::size_t number) const {
    return answers_[number].verdict == Verdict::kUnknown && answers_[number].stop == Stop::kTimeout;
  }

  bool is_clear(const IntervalBox& box, Bounds bounds, const Deadline& deadline) {
    // A small network can afford to halve a box a few times.
    constexpr double kWorkOfABox = 3e7;
    constexpr double kMostHalves = 64;
    if (!cases_) return false;
    const auto halves = static_cast<std::size_t>(std::min(kWorkOfABox / layers_->linear_work(), kMostHalves));
    std::vector<OpenBox> roots = OpenBox::roots(box, *cases_);
    for (OpenBox& root : roots) root.tries_tighter_bounds = bounds == Bounds::kAll;
    if (is_ruled_out(*bounders_.borrow(layers_, *cases_, hull_), std::move(roots), halves, deadline)) return true;
    return bounds == Bounds::kAll && difference_ && halves > 0 && difference_->rules_out(box, halves, deadline);
  }

  /// How nearly the formula holds at each recorded state itself. Where that is above 0, it does.
  [[nodiscard]] std::vector<double> margins_at_centres() const {
    std::vector<double> margins(boxes_.count());
    std::optional<Attack> attack;
    if (cases_) attack.emplace(graph_, *cases_, hull_);
    for (std::size_t first = 0; attack && first < margins.size(); first += Attack::kBatch) {
      std::vector<Candidate> batch;
      for (std::size_t n = first; n < std::min(first + Attack::kBatch, margins.size()); ++n)
        batch.push_back({boxes_.centre(n).state});
      attack->measure(batch);
      std::ranges::transform(batch, &margins[first], &Candidate::margin);
    }
    return margins;
  }

  const Graph& graph_;
  const Surroundings& boxes_;
  IntervalBox hull_;
  std::optional<Cases> cases_;
  std::shared_ptr<const Layers> layers_;
  Pool<CaseBounder> bounders_;
  std::unique_ptr<const DifferenceProof> difference_;
  std::vector<Searched> answers_;
  bool has_witness_ = false;
  std::optional<std::size_t> first_unknown_;
};

}  // namespace

NearAnswer decide_near(const BoundRequirements& bound, const BoundRequirement& requirement, const LoggedStates& logged,
                       AfterWitness after, const Deadline& deadline) {
  const Surroundings boxes(bound, requirement, logged);
  const StateBox hull = boxes.hull();
  const Formula& assumed = requirement.near.value().assumed;
  NetworkProblem problem{bound.network_of(requirement), hull};
  NearAnswer answer{.proof = {boxes.count()}};
  // A recorded state is the best witness, so each search first tries its own.
  const auto ask_around = [&](std::size_t number, const Question& question, const Deadline& own) {
    problem.box = boxes.exact(number);
    problem.assumed = problem.box.simplified(assumed);
    const ClaimTally centre{.first_witnesses = {boxes.centre(number)}};
    return decide_claim(problem, question, &centre, {}, own);
  };
  const auto find_witness = [&](std::size_t number, const Deadline& own) -> Searched {
    const ClaimAnswer found = ask_around(number, requirement.claim, own);
    if (found.outcome == QueryOutcome::kUnknown) return {Verdict::kUnknown, found.stop};
    if (found.outcome != QueryOutcome::kRefuted) return {Verdict::kUnsat};
    answer.witness = deep_witness(problem, requirement.claim, found);
    return {Verdict::kSat};
  };
  const auto find_premise = [&](std::size_t number, const Deadline& own) -> Searched {
    const ClaimAnswer found = ask_around(number, {requirement.claim.premise, constant(false)}, own);
    if (found.outcome == QueryOutcome::kUnknown) return {Verdict::kUnknown, found.stop};
    return {found.outcome == QueryOutcome::kRefuted ? Verdict::kSat : Verdict::kUnsat};
  };

  static_cast<Decided&>(answer) = decide(requirement.claim, [&](const Formula& formula, Seeking seeking) {
    NearSweep sweep(problem.network, requirement.twins.get(), boxes, hull, conjunction({assumed, formula}));
    if (seeking == Seeking::kPremise) return sweep.run(find_premise, AfterWitness::kStop, deadline);
    const Searched found = sweep.run(find_witness, after, deadline);
    answer.proof.proved = sweep.cleared();
    if (const std::optional<std::size_t> open = sweep.first_unknown()) answer.proof.open_at = logged.places[*open];
    return found;
  });
  return answer;
}

}  // namespace lpcheck
