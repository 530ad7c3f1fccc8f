#include <fmt/format.h>

#include "grammar/parser.hpp"
#include "lib/difference/gap_bracket.hpp"
#include "lib/search/case_search.hpp"
#include "lib/search/conflict_event.hpp"
#include "lib/search/proof_search.hpp"
#include "lib/support/error.hpp"
#include "solver/network/claim.hpp"
#include "solver/network/conflict_volume.hpp"
#include "solver/rules/rule_judge.hpp"
#include "tests/campaign/reference.hpp"
#include "tests/campaign/trials.hpp"

namespace lpcheck::campaign {
namespace {

struct Subject {
  Subject(Random& random, Region::Width width)
      : region(random, chance(random, 0.3) ? 1 : 1 + random.below(4), width),
        reference(random, region.at<double>(Shares(region.sides(), 0.5)), 2),
        network(reference.named(region)) {}

  template <typename Real>
  [[nodiscard]] std::vector<Real> at(const Shares& shares) const {
    return reference.at(region.at<Real>(shares));
  }

  Region region;
  ReferenceNetwork reference;
  Network network;
};

/// That y + tilt × x0 stays under a limit wherever z is at least some level. The oracle's highest point meets that
/// premise. A tilt that cancels y's slope moves that point inside the box, to where a relaxation has no room to spare.
struct LimitClaim {
  LimitClaim(const Subject& subject, Random& random) {
    const Region& region = subject.region;
    if (const double width = region.box().enclosure()[0].width(); width > 1e-3 && chance(random, 0.6)) {
      Shares ends(region.sides(), 0.5);
      ends[0] = 0;
      const double first = subject.at<double>(ends)[0];
      ends[0] = 1;
      tilt = (first - subject.at<double>(ends)[0]) / width;
    }
    const Peak peak =
        highest([&](const Shares& at) { return value(subject, region.at<double>(at)); }, region.sides(), random);
    const Precise reached = value(subject, region.at<Precise>(peak.shares));
    limit = Limit::near(reached, peak.spread, random);
    roomy_level = rational(reached + (peak.spread + 1e-6) / 4);
    if (chance(random, 0.4)) least_z = rational(subject.at<Precise>(peak.shares)[1] - power_of_ten(random, -20, 0));
  }

  template <typename Real>
  [[nodiscard]] Real value(const Subject& subject, const std::vector<Real>& state) const {
    return subject.reference.at(state)[0] + tilt * state[0];
  }

  [[nodiscard]] Question up_to(const Rational& level) const {
    Linear sum = Linear::of("y");
    if (tilt != 0) sum.add(Linear::of("x0"), Rational::of_binary(tilt));
    return {least_z ? comparison("z", Relation::kGreaterEqual, *least_z) : constant(true),
            comparison({sum, Relation::kLessEqual, Linear::of(level)})};
  }

  double tilt = 0;
  Limit limit;
  Rational roomy_level;
  std::optional<Rational> least_z;
};

/// Between what two samples give, so that both sides have some volume and neither is a tie.
Rational typical_level(const Subject& subject, std::size_t output, Random& random) {
  double sum = 1e-6 * random.normal();
  for (int sample = 0; sample < 2; ++sample) {
    Shares shares(subject.region.sides());
    for (double& share : shares) share = random.uniform();
    sum += subject.at<double>(shares)[output] / 2;
  }
  return Rational::of_binary(sum);
}

/// A bracket counts as proved once it is narrow. It is rejected if sampling misses it by six standard errors.
Trial judge_volume(const Subject& subject, std::optional<Enclosure> bracket, Random& random,
                   const std::function<bool(const std::vector<double>& outputs)>& counts) {
  constexpr int kSamples = 3000;
  if (!bracket) return {};
  double share = 0;
  Shares shares(subject.region.sides());
  for (int sample = 0; sample < kSamples; ++sample) {
    for (double& along : shares) along = random.uniform();
    share += counts(subject.at<double>(shares)) ? 1.0 / kSamples : 0;
  }
  const double nearest = std::clamp(share, bracket->low, bracket->high);
  Trial trial = Trial::of(bracket->width() <= 0.1, false, false);
  if (std::abs(share - nearest) > 6 * std::sqrt(std::abs(nearest * (1 - nearest)) / kSamples) + 12.0 / kSamples)
    trial.objection = fmt::format("sampling gives {}, outside {} to {}", share, bracket->low, bracket->high);
  return trial;
}

}  // namespace

Trial try_bounds(Random& random, double seconds) {
  constexpr std::uint64_t kMostBoxes = 100;
  const Subject subject(random, Region::Width::kAny);
  const LimitClaim claim(subject, random);
  const IntervalBox& box = subject.region.box().enclosure();
  const Cases cases = Cases::of(subject.network, box, claim.up_to(claim.limit.level).sought()).value();
  const Deadline deadline(seconds);
  CaseSearch search(subject.network.graph, cases, box, {}, deadline);
  while (!search.exhausted() && search.boxes() < kMostBoxes && !deadline.passed()) search.refine(deadline);
  return Trial::of(search.nowhere(), false, claim.limit.is_known_false);
}

Trial try_requirement(Random& random, double seconds) {
  const Subject subject(random, Region::Width::kAny);
  const LimitClaim claim(subject, random);
  const ClaimAnswer answer = decide_claim({subject.network, subject.region.box(), constant(true)},
                                          claim.up_to(claim.limit.level), nullptr, {}, Deadline(seconds));
  Trial trial = Trial::of(answer.outcome == QueryOutcome::kProved, answer.outcome == QueryOutcome::kRefuted,
                          claim.limit.is_known_false);
  if (answer.outcome == QueryOutcome::kVacuous) trial.objection = "a premise that a state meets is called vacuous";
  if (trial.answer != Trial::Answer::kRefuted) return trial;
  const auto state = subject.region.read(answer.witnesses.at(0));
  constexpr double kOraclesError = 1e-38;
  if (!state || claim.value(subject, *state) < precise(claim.limit.level) - kOraclesError ||
      (claim.least_z && subject.reference.at(*state)[1] < precise(*claim.least_z) - kOraclesError))
    trial.objection = "the counterexample is none";
  return trial;
}

Trial try_saved_proof(Random& random, double seconds) try {
  const Subject subject(random, Region::Width::kAny);
  const LimitClaim claim(subject, random);
  const auto obligation = [&](const Rational& level) {
    return proof::Obligation(subject.network, subject.region.box().names(), subject.region.box().exact(),
                             claim.up_to(level).sought());
  };
  const std::optional<proof::Tree> tree =
      find_proof(subject.network.graph, obligation(claim.limit.is_known_false ? claim.roomy_level : claim.limit.level),
                 Deadline(seconds));
  if (!tree) return Trial::of(false, false, claim.limit.is_known_false);
  using Outcome = proof::CheckResult::Outcome;
  const Outcome outcome = obligation(claim.limit.level).check(*tree, Deadline::never()).outcome;
  return Trial::of(outcome == Outcome::kAccepted, outcome == Outcome::kRejected, claim.limit.is_known_false);
} catch (const InputError&) {
  return {};  // the checker refuses products and quotients of two values
}

Trial try_volume(Random& random, double seconds) {
  const Subject subject(random, Region::Width::kWide);
  const Rational level = typical_level(subject, 0, random);
  const ClaimAnswer answer = decide_claim({subject.network, subject.region.box(), constant(true)},
                                          {constant(true), comparison("y", Relation::kLessEqual, level)}, nullptr,
                                          {.gap = 0.05}, Deadline(seconds));
  return judge_volume(subject, answer.violated_volume, random,
                      [&](const std::vector<double>& outputs) { return outputs[0] > level.to_double(); });
}

Trial try_conflict_volume(Random& random, double seconds) {
  const Subject subject(random, Region::Width::kWide);
  const std::array cuts{typical_level(subject, 0, random), typical_level(subject, 1, random)};
  std::string text;
  for (std::size_t n = 0; n < cuts.size(); ++n) {
    text += fmt::format("neuron {0} {{\n0: x0 <= 0\n1: x0 > 0\nwhen (-inf, {1}] -> 0\nwhen ({1}, inf) -> 1\n}}\n",
                        n == 0 ? "y" : "z", cuts.at(n).to_string());
  }
  const Program program = parse_program(text, "campaign");
  Solver solver;
  RuleJudge judge(program, solver, Engine::kAuto);
  const NetworkProblem problem{subject.network, subject.region.box(), constant(true)};
  const ConflictEvent event(problem.network, program, problem.assumed, judge);
  const Deadline deadline(seconds);
  ConflictVolume volume(problem, event, deadline);
  volume.tighten([](Enclosure share) { return share.width() <= 0.05; }, deadline);
  return judge_volume(subject, volume.share(), random, [&](const std::vector<double>& outputs) {
    return (outputs[0] > cuts[0].to_double()) != (outputs[1] > cuts[1].to_double());
  });
}

Trial try_difference(Random& random, double seconds) {
  const Subject subject(random, Region::Width::kAny);
  ReferenceNetwork changed = subject.reference;
  changed.perturb(random, power_of_ten(random, -12, -1) / (1 + subject.region.box().enclosure()[0].magnitude()));
  const auto gap_at = [&]<typename Real>(const std::vector<Real>& state) {
    using std::abs;
    const std::vector<Real> before = subject.reference.at(state);
    const std::vector<Real> after = changed.at(state);
    return std::max<Real>(abs(after[0] - before[0]), abs(after[1] - before[1]));
  };
  const Peak peak =
      highest([&](const Shares& at) { return gap_at(subject.region.at<double>(at)); }, subject.region.sides(), random);
  const Precise reached = gap_at(subject.region.at<Precise>(peak.shares));
  const Limit limit = Limit::near(reached, peak.spread, random);

  NetworkPair pair{Graph(subject.region.sides())};
  pair.old_action = subject.reference.applied_to({&pair.graph, Graph::kInputNode}).node;
  pair.new_action = changed.applied_to({&pair.graph, Graph::kInputNode}).node;
  const Precise level = precise(limit.level);
  const auto is_met = [&, rounds = 0](Enclosure gap) mutable { return gap.high <= level || ++rounds > 4; };
  const GapBracket bracket = bracket_gap(pair, subject.region.box(), {is_met}, Deadline(seconds));
  Trial trial = Trial::of(bracket.gap.high <= level, bracket.gap.low > level, limit.is_known_false);
  if (bracket.gap.high < reached - 1e-38) trial.objection = "the upper bound is below a gap that is reached";
  if (bracket.gap.low <= 0) return trial;
  const auto state = bracket.witness ? subject.region.read(bracket.witness->state) : std::nullopt;
  if (!state || gap_at(*state) < bracket.gap.low) trial.objection = "the witness does not reach the lower bound";
  return trial;
}

}  // namespace lpcheck::campaign
