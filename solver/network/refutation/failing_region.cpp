#include "solver/network/refutation/failing_region.hpp"

#include <algorithm>
#include <cmath>

#include "solver/network/refutation/box_peeling.hpp"
#include "solver/network/refutation/deep_witness.hpp"

namespace lpcheck {
namespace {

constexpr std::size_t kMostFailingBoxes = 4;
std::size_t count_failing(const std::vector<SampledState>& samples) {
  return static_cast<std::size_t>(std::ranges::count_if(samples, &SampledState::fails));
}

class RegionFinder {
 public:
  RegionFinder(const NetworkProblem& problem, const Question& claim, const RegionEffort& effort)
      : problem_(problem),
        whole_(problem.box.narrowed_by(claim.premise).value()),
        violation_(claim.sought()),
        depths_(problem.network, whole_, conjunction({problem.assumed, violation_})),
        seconds_left_(effort.seconds) {
    constexpr double kLeastSamples = 512;
    constexpr double kMostSamples = 8192;
    const auto weights = static_cast<double>(problem.network.graph.weights().size() + 1);
    count_ = static_cast<std::size_t>(std::clamp(effort.multiplications / weights, kLeastSamples, kMostSamples));
  }

  FailingRegion find(const Point& witness) {
    FailingRegion region{whole_.exact(), {}, depths_.outputs(), depths_.uniform(whole_.enclosure(), count_, random_)};
    const bool is_rare = count_failing(region.samples) < 3 * kLeastFailingSamples;
    const IntervalBox window = is_rare ? window_around(coordinates_of(whole_, witness)) : whole_.enclosure();
    if (is_rare) region.samples_near_witness = depths_.uniform(window, count_ / 2, random_);

    SampleRefs left;
    for (const SampledState& sample : is_rare ? region.samples_near_witness : region.samples) left.push_back(&sample);
    const auto failing_left = [&] {
      return static_cast<std::size_t>(std::ranges::count_if(left, &SampledState::fails));
    };
    // A further box is worth its line if it holds a twentieth of what fails.
    const std::size_t worth_a_box = std::max(kLeastFailingSamples, failing_left() / 20);
    std::vector<IntervalBox> found;
    while (found.size() < (is_rare ? 1 : kMostFailingBoxes) && failing_left() >= worth_a_box) {
      IntervalBox box = peeled_box(window, left);
      const std::optional<FailingBox> checked = check(box);
      if (!checked) break;
      const std::size_t held =
          std::erase_if(left, [&](const SampledState* sample) { return sample->fails() && box_holds(box, *sample); });
      if (held < worth_a_box && !found.empty()) break;
      region.boxes.push_back(*checked);
      found.push_back(box);
    }
    for (const SampledState& sample : region.samples) {
      const auto holds_it = [&](const IntervalBox& box) { return box_holds(box, sample); };
      if (sample.fails() && std::ranges::any_of(found, holds_it)) ++region.held_samples;
    }
    return region;
  }

 private:
  /// The largest box of a shrinking series around the state in which a good part fails.
  IntervalBox window_around(const std::vector<double>& state) {
    constexpr int kMostHalvings = 24;
    IntervalBox window = whole_.enclosure();
    for (int halvings = 1; halvings <= kMostHalvings; ++halvings) {
      for (std::size_t s = 0; s < window.size(); ++s) {
        const double reach = std::ldexp(whole_.enclosure()[s].width(), -halvings);
        window[s] = window[s].within(Enclosure::at(state[s]).widened(reach));
      }
      if (count_failing(depths_.uniform(window, ViolationDepth::kBatch, random_)) >= ViolationDepth::kBatch / 8) break;
    }
    return window;
  }

  /// Rounds the ends that were moved inwards, to about a hundredth of their side.
  [[nodiscard]] Box readable(const IntervalBox& box) const {
    Box exact = whole_.exact();
    for (std::size_t s = 0; s < box.size(); ++s) {
      if (whole_.is_fixed(s) || !(box[s].width() > 0)) continue;
      const Rational step = Rational::power_of_ten(Rational::of_binary(box[s].width() / 30).decimal_exponent());
      const auto below = [&](double value) { return (Rational::of_binary(value) / step).floor() * step; };
      Interval side;
      if (box[s].low > whole_.enclosure()[s].low) side.low = Bound{-below(-box[s].low)};
      if (box[s].high < whole_.enclosure()[s].high) side.high = Bound{below(box[s].high)};
      exact.intersect(whole_.names()[s], side);
    }
    return exact;
  }

  /// Leaves a passing state out, at the least cost in volume. A side that is cut already costs no further words, and is
  /// preferred. False if it would take much of the box, or make it unreadable.
  bool leave_out(IntervalBox& box, const std::vector<double>& state, double margin) const {
    constexpr double kMostLoss = 0.35;
    constexpr double kCostOfNewEnd = 0.15;
    const IntervalBox& whole = whole_.enclosure();
    std::size_t cut = 0;
    for (std::size_t s = 0; s < box.size(); ++s) cut += box[s].width() < whole[s].width() ? 1 : 0;
    double least_cost = kInfinity;
    double* end = nullptr;
    double moved_to = 0;
    for (std::size_t s = 0; s < box.size(); ++s) {
      if (whole_.is_fixed(s) || (cut >= kMostPeeledStates && box[s].width() == whole[s].width())) continue;
      const bool from_below = state[s] < box[s].middle();
      const double loss = (from_below ? state[s] - box[s].low : box[s].high - state[s]) / box[s].width() + margin;
      const bool is_new = from_below ? box[s].low == whole[s].low : box[s].high == whole[s].high;
      const double cost = loss + (is_new ? kCostOfNewEnd : 0);
      if (loss > kMostLoss || cost >= least_cost) continue;
      least_cost = cost;
      end = from_below ? &box[s].low : &box[s].high;
      moved_to = state[s] + (from_below ? margin : -margin) * box[s].width();
    }
    if (end != nullptr) *end = moved_to;
    return end != nullptr;
  }

  /// A box that nearly fails throughout is trimmed until that is proved. If that does not succeed it stays as it was.
  std::optional<FailingBox> check(IntervalBox& box) {
    constexpr int kMostTrims = 6;
    constexpr double kTrim = 0.02;
    constexpr double kNearlyAll = 0.9;
    FailingBox sampled{readable(box)};
    if (sampled.box.empty()) return std::nullopt;
    box = StateBox(whole_.names(), sampled.box).enclosure();
    sampled.samples = count_ / 8;
    sampled.failing_samples = count_failing(depths_.uniform(box, sampled.samples, random_));
    if (2 * sampled.failing_samples < sampled.samples) return std::nullopt;
    if (static_cast<double>(sampled.failing_samples) < kNearlyAll * static_cast<double>(sampled.samples))
      return sampled;

    // The first boxes matter most, so each gets half of the time that is left.
    const Deadline deadline(seconds_left_ / 2);
    IntervalBox trimmed = box;
    std::optional<Box> proved;
    for (int trims = 1; trims <= kMostTrims && !proved && !deadline.passed(); ++trims) {
      const Box exact = readable(trimmed);
      if (exact.empty()) break;
      const ClaimAnswer answer =
          decide_claim(problem_, {exact.to_formula(whole_.names()), violation_}, nullptr, {}, deadline);
      if (answer.outcome == QueryOutcome::kProved) proved = exact;
      if (answer.outcome != QueryOutcome::kRefuted ||
          !leave_out(trimmed, coordinates_of(whole_, answer.witnesses.front()), kTrim * trims))
        break;
    }
    seconds_left_ = seconds_left_ / 2 + deadline.seconds_left();
    if (!proved) return sampled;
    box = StateBox(whole_.names(), *proved).enclosure();
    return FailingBox{*proved, true};
  }

  const NetworkProblem& problem_;
  StateBox whole_;
  Formula violation_;
  ViolationDepth depths_;
  double seconds_left_;
  std::size_t count_ = 0;
  Random random_{0, 3};
};

}  // namespace

FailingRegion failing_region(const NetworkProblem& problem, const Question& claim, const Point& witness,
                             const RegionEffort& effort) {
  return RegionFinder(problem, claim, effort).find(witness);
}

}  // namespace lpcheck
