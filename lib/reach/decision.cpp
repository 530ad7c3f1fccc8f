#include "lib/reach/decision.hpp"

#include <list>

#include "lib/reach/cover.hpp"
#include "lib/reach/invariant.hpp"
#include "lib/support/error.hpp"

namespace lpcheck::reach {
namespace {

// Work is counted in what are roughly nanoseconds.
constexpr double kFirstRound = 2e7;
constexpr double kLongestRound = 4e9;
/// The falsifier's work for each unit of the prover's.
constexpr double kFalsifierShare = 0.3;
/// Once a proof is out of reach: the work to find how much of the start is fine, and that to find a counterexample.
constexpr double kWorkForShare = 5e8;
constexpr double kWorkForCounterexample = 3e9;
/// For a window without end: how many periods a set may take to reach an invariant, or the goal of an `eventually`.
constexpr std::size_t kPeriodsToInvariant = 2000;
constexpr std::size_t kPeriodsToGoal = 10000;
/// A picture has about so many slices, which are periods if the window has no end.
constexpr std::size_t kSlices = 200;

class Search {
 public:
  Search(const ClosedLoop& loop, const Property& property, const Settings& settings)
      : loop_(loop),
        property_(property),
        from_now_on_{property.kind, 0, std::nullopt, property.formula, property.shown},
        settings_(settings),
        timetable_(loop.plant, property),
        flowpipes_(loop, property, settings.must_stop),
        invariant_flowpipes_(loop, from_now_on_, settings.must_stop),
        falsifier_(loop, property, settings.must_stop) {}

  Decision run() {
    std::ignore = ControllerPass(loop_.controller);
    std::optional<Counterexample> counterexample = falsifier_.advance(0);
    if (!counterexample || settings_.wants_picture) begin_proofs();
    if (counterexample && settings_.wants_picture) covers_.front().advance(1, [] {});
    for (int round = 0; !counterexample && !settings_.must_stop(); ++round) {
      const double work = std::min(std::ldexp(kFirstRound, round), kLongestRound);
      const bool may_be_proved = prove(work);
      if (best().is_complete()) break;
      counterexample = refute(may_be_proved ? kFalsifierShare * work : work);
      report();
      if (!may_be_proved && falsifier_.work() > work_for_counterexample()) break;
    }
    return conclude(std::move(counterexample));
  }

 private:
  [[nodiscard]] bool is_for_ever() const { return !property_.to && property_.kind == Property::Kind::kAlways; }

  [[nodiscard]] double work_for_counterexample() const {
    return best().obstacle() == Ending::kUndefined ? kWorkForShare : kWorkForCounterexample;
  }

  /// In whole periods or in equal parts of one.
  [[nodiscard]] double slice() const {
    const double periods = property_.to ? timetable_.end() / timetable_.period() : kSlices;
    const double each = std::exp2(std::round(std::log2(std::max(periods, 1.0) / kSlices)));
    return timetable_.period() * (loop_.plant.period ? std::max(each, 1.0 / 16) : std::max(each, 1.0));
  }

  [[nodiscard]] FlowRequest request_from(IntervalBox box, std::optional<IntervalBox> invariant) const {
    FlowRequest request{.box = std::move(box), .invariant = std::move(invariant)};
    request.box.resize(loop_.plant.states() + loop_.controller.memory());
    if (!property_.to)
      request.most_periods = timetable_.first_inside() + (is_for_ever() ? kPeriodsToInvariant : kPeriodsToGoal);
    if (settings_.wants_picture) request.slice = slice();
    return request;
  }

  void begin_proofs() {
    // Without an invariant, this still tells how long all is well.
    const std::optional<IntervalBox> invariant =
        is_for_ever() && property_.from == 0 ? start_as_invariant(loop_) : std::nullopt;
    covers_.emplace_back(loop_, flowpipes_, request_from(loop_.start.enclosure(), invariant));
    if (!is_for_ever()) return;
    for (const IntervalBox& box : candidate_invariants(loop_, falsifier_)) {
      FlowRequest request = request_from(box, box);
      request.is_part_of_start = false;
      request.most_periods -= timetable_.first_inside();
      candidates_.emplace_back(loop_, invariant_flowpipes_, std::move(request));
    }
  }

  /// A larger invariant is easier to reach, so those are still tried once a smaller one is proved.
  void seek_invariant(double work) {
    const double each =
        (invariant_ ? work / 4 : work) / static_cast<double>(std::max<std::size_t>(candidates_.size(), 1));
    for (auto candidate = candidates_.end(); candidate != candidates_.begin();) {
      (--candidate)->advance(each, [&] { report(); });
      if (!candidate->is_complete()) continue;
      if (invariant_) covers_.pop_front();
      covers_.emplace_front(loop_, flowpipes_, request_from(loop_.start.enclosure(), candidate->whole().box));
      invariant_.emplace(std::move(*candidate));
      candidates_.erase(candidates_.begin(), std::next(candidate));
      break;
    }
    candidates_.remove_if([](const Cover& candidate) { return candidate.hopeless_point().has_value(); });
  }

  /// False if more work would be in vain.
  bool prove(double work) {
    seek_invariant(work);
    bool is_worthwhile = !candidates_.empty();
    for (Cover& cover : covers_) {
      if (cover.hopeless_point() && cover.work() > kWorkForShare) continue;
      // One that has no end and no invariant can never be completed, so it gets little.
      const bool is_promising = !cover.hopeless_point() && (!is_for_ever() || cover.whole().invariant);
      const double work_before = cover.work();
      cover.advance(is_promising ? work : work / 4, [&] { report(); });
      if (cover.is_complete()) return true;
      is_worthwhile = is_worthwhile || !cover.hopeless_point() || cover.work() > work_before;
    }
    return is_worthwhile;
  }

  std::optional<Counterexample> refute(double work) {
    const Cover& cover = best();
    if (cover.hopeless_point() && !std::exchange(has_insisted_, true)) {
      if (auto found = falsifier_.insist_on(*cover.hopeless_point())) return found;
    }
    falsifier_.suggest(cover.suspects(Simulator::kLanes));
    // A generation can be more than a round's work, which later rounds then make up for.
    falsifier_allowance_ += work;
    if (falsifier_.work() >= falsifier_allowance_) return std::nullopt;
    return falsifier_.advance(falsifier_allowance_ - falsifier_.work());
  }

  [[nodiscard]] const Cover& best() const {
    return *std::ranges::max_element(
        covers_, {}, [](const Cover& cover) { return std::pair(cover.is_complete(), cover.proved_share()); });
  }

  [[nodiscard]] Progress progress() const {
    Progress now{.simulations = falsifier_.simulations()};
    if (covers_.empty()) return now;
    now.proved_share = best().proved_share();
    now.pieces = best().pieces() + (invariant_ ? invariant_->pieces() : 0);
    for (const Cover& cover : covers_) now.reached = std::max(now.reached, cover.reached());
    now.reached = std::min(now.reached, timetable_.end());
    return now;
  }

  void report() const { settings_.on_progress(progress()); }

  Picture picture(double until) {
    const Cover& cover = best();
    Picture drawn{cover.tubes()};
    if (is_for_ever() && cover.is_complete()) {
      Tube all;
      for (const Tube& tube : (invariant_ && &cover == &covers_.front() ? *invariant_ : cover).tubes())
        all.include(tube);
      drawn.ever_after = all.hull();
      std::size_t slices = 0;
      for (const Tube& tube : drawn.tubes) slices = std::max(slices, tube.slices.size());
      until = 1.25 * slice() * static_cast<double>(slices + 8);
      drawn.tubes.emplace_back(Tube{slice()}).include(cover.first_done(), until, drawn.ever_after);
    }
    const std::vector<Scenario> scenarios = falsifier_.samples();
    if (scenarios.empty()) return drawn;
    drawn.samples.resize(scenarios.size());
    const auto simulator = falsifier_.simulator();
    const auto periods = static_cast<std::size_t>(std::ceil(until / timetable_.period()));
    simulator->run(scenarios, periods, [&](double time, bool is_control_instant) {
      if (time > until * 1.0001 || (time > 0 && time - drawn.samples[0].back().time < until / (2 * kSlices))) return;
      for (std::size_t lane = 0; lane < scenarios.size(); ++lane) {
        Moment& moment = drawn.samples[lane].emplace_back(Moment{time, is_control_instant});
        for (std::size_t i = 0; i < property_.shown.size(); ++i) moment.shown.push_back(simulator->shown(i, lane));
      }
    });
    return drawn;
  }

  Decision conclude(std::optional<Counterexample> counterexample) {
    Decision decision{.counterexample = std::move(counterexample), .progress = progress()};
    if (covers_.empty()) return decision;
    const Cover& cover = best();
    decision.is_proved = cover.is_complete();
    if (decision.is_proved && decision.counterexample)
      throw SelfCheckError("a requirement was both proved and refuted");
    decision.obstacle = cover.obstacle();
    decision.was_stopped = !decision.is_proved && !decision.counterexample && settings_.must_stop();
    if (decision.is_proved && is_for_ever())
      (decision.invariant = cover.whole().invariant)->resize(loop_.plant.states());
    if (!settings_.wants_picture) return decision;
    const double shown_by_default =
        std::max(timetable_.time(timetable_.first_inside() + kSlices), decision.progress.reached);
    const double until = decision.counterexample ? decision.counterexample->trajectory.back().time : 0;
    decision.picture =
        picture(property_.to              ? timetable_.end()
                : decision.counterexample ? until
                                          : std::min(shown_by_default, timetable_.time(falsifier_.periods())));
    return decision;
  }

  const ClosedLoop& loop_;
  const Property& property_;
  Property from_now_on_;
  const Settings& settings_;
  Timetable timetable_;
  Flowpipes flowpipes_;
  Flowpipes invariant_flowpipes_;
  Falsifier falsifier_;
  double falsifier_allowance_ = 0;
  bool has_insisted_ = false;
  /// Of the start. One that ends in `invariant_` comes first.
  std::list<Cover> covers_;
  /// Of boxes that may turn out to be invariant.
  std::list<Cover> candidates_;
  std::optional<Cover> invariant_;
};

}  // namespace

Decision decide(const ClosedLoop& loop, const Property& property, const Settings& settings) {
  return Search(loop, property, settings).run();
}

IntervalBox simulated_ranges(const ClosedLoop& loop, const Property& property) {
  const StopTest never = [] { return false; };
  Falsifier falsifier(loop, property, never);
  const std::vector<Scenario> scenarios = falsifier.samples();
  IntervalBox ranges(property.shown.size(), {kInfinity, -kInfinity});
  if (scenarios.empty()) return ranges;
  Simulator simulator(loop, property, never);
  simulator.run(scenarios, falsifier.periods(), [&](double /*time*/, bool /*is_control_instant*/) {
    for (std::size_t i = 0; i < ranges.size(); ++i) {
      for (std::size_t lane = 0; lane < scenarios.size(); ++lane)
        ranges[i] = ranges[i].hull(Enclosure::at(simulator.shown(i, lane)));
    }
  });
  return ranges;
}

}  // namespace lpcheck::reach
