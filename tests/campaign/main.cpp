// Puts random claims to every prover, and fails if an oracle rejects an answer. A claim depends on the seed and its
// number alone. Whether it is decided in time also depends on the machine.
#include <fmt/format.h>

#include <CLI/CLI.hpp>
#include <array>
#include <chrono>
#include <cstdio>
#include <mutex>

#include "lib/support/parallel.hpp"
#include "tests/campaign/trials.hpp"

namespace lpcheck::campaign {
namespace {

struct Prover {
  std::string_view name;
  std::uint64_t percent;
  Trial (*run)(Random& random, double seconds);
};

constexpr std::array kProvers{
    Prover{"bounds", 22, try_bounds},
    Prover{"requirements", 14, try_requirement},
    Prover{"saved-proofs", 6, try_saved_proof},
    Prover{"volumes", 3, try_volume},
    Prover{"conflict-volumes", 3, try_conflict_volume},
    Prover{"differences", 8, try_difference},
    Prover{"discrete-loops", 6, try_discrete_loop},
    Prover{"continuous-loops", 4, try_continuous_loop},
    Prover{"recurrent", 4, try_recurrent},
    Prover{"float32-claims", 8, try_float32_requirement},
    Prover{"float32-proofs", 3, try_float32_saved_proof},
    Prover{"float32-gaps", 3, try_float32_difference},
    Prover{"float32-loops", 3, try_float32_loop},
    Prover{"float32-memory", 3, try_float32_recurrent},
    Prover{"conflicts", 6, try_conflict},
    Prover{"rule-policies", 4, try_rule_policy},
};

struct Plan {
  std::uint64_t claims = 100'000;
  std::uint64_t first = 0;
  std::uint64_t seed = 0;
  double seconds = 0.02;
  std::string only;
};

struct Tally {
  std::uint64_t claims = 0;
  std::uint64_t known_false = 0;
  std::uint64_t proved = 0;
  std::uint64_t refuted = 0;
  std::uint64_t wrong = 0;
  double seconds = 0;
};

std::size_t prover_of(std::uint64_t claim) {
  std::size_t prover = 0;
  for (std::uint64_t left = claim % 100; left >= kProvers.at(prover).percent;) left -= kProvers.at(prover++).percent;
  return prover;
}

Trial judged(const Prover& prover, const Plan& plan, std::uint64_t claim) {
  Random random(plan.seed, claim);
  Trial trial;
  try {
    run_isolated([&] { trial = prover.run(random, plan.seconds); });
  } catch (const std::exception& error) {
    trial.objection = error.what();
  }
  if (trial.is_known_false && trial.answer == Trial::Answer::kProved) trial.objection = "a false claim was proved";
  return trial;
}

bool run(const Plan& plan) {
  std::array<Tally, kProvers.size()> tallies;
  std::mutex tallying;
  parallel_for(plan.claims, [&](std::size_t i) {
    const std::uint64_t claim = plan.first + i;
    const Prover& prover = kProvers.at(prover_of(claim));
    if (!plan.only.empty() && prover.name != plan.only) return;
    const auto start = std::chrono::steady_clock::now();
    const Trial trial = judged(prover, plan, claim);
    const std::scoped_lock lock(tallying);
    Tally& tally = tallies.at(prover_of(claim));
    tally.seconds += std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();
    ++tally.claims;
    tally.known_false += trial.is_known_false ? 1 : 0;
    tally.proved += trial.answer == Trial::Answer::kProved ? 1 : 0;
    tally.refuted += trial.answer == Trial::Answer::kRefuted ? 1 : 0;
    if (!trial.objection.empty() && ++tally.wrong <= 5)
      fmt::print("WRONG {}: {} (--seed {} --first {} --claims 1)\n", prover.name, trial.objection, plan.seed, claim);
  });

  constexpr std::string_view kRow = "{:<18}{:>8}{:>13}{:>8}{:>9}{:>7}{:>9}\n";
  fmt::print(kRow, "prover", "claims", "known false", "proved", "refuted", "wrong", "seconds");
  bool passes = true;
  for (std::size_t p = 0; p < kProvers.size(); ++p) {
    const Tally& tally = tallies.at(p);
    if (tally.claims == 0) continue;
    fmt::print(kRow, kProvers.at(p).name, tally.claims, tally.known_false, tally.proved, tally.refuted, tally.wrong,
               std::lround(tally.seconds));
    // A prover that never proves anything would be sound too.
    passes = passes && tally.wrong == 0 && (tally.proved > 0 || tally.claims < 50);
  }
  return passes;
}

}  // namespace
}  // namespace lpcheck::campaign

int main(int argc, char** argv) try {
  lpcheck::campaign::Plan plan;
  CLI::App options("Puts random claims to every prover, and has independent oracles judge the answers");
  options.option_defaults()->always_capture_default();
  options.add_option("--claims", plan.claims, "How many");
  options.add_option("--first", plan.first, "The number of the first");
  options.add_option("--seed", plan.seed, "Of the claims");
  options.add_option("--seconds", plan.seconds, "For each; past that it is unknown");
  options.add_option("--only", plan.only, "Leave out the claims for other provers");
  CLI11_PARSE(options, argc, argv);
  const bool passes = lpcheck::campaign::run(plan);
  // Z3 may still be at work on a question that was left behind.
  std::_Exit(std::fflush(stdout) == 0 && passes ? 0 : 1);
} catch (...) {
  return 2;
}
