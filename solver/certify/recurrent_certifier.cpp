// A certificate's questions about a network with memory. One step from any memory of the proved range rules things out,
// and only a history from a reset shows them.
#include "lib/trace/predicates.hpp"
#include "solver/certify/certifier.hpp"
#include "solver/network/recorded_conflicts.hpp"
#include "solver/recurrent/conflict_share.hpp"
#include "solver/recurrent/recorded_histories.hpp"
#include "solver/recurrent/replay.hpp"
#include "solver/recurrent/sequences.hpp"

namespace lpcheck::recurrent {
namespace {

// As shares of the time that is left.
constexpr double kTimeForMemoryRange = 0.3;
constexpr double kTimeForAnyMemory = 0.3;
constexpr double kTimeForARule = 0.2;

/// Random histories with the responses at each of their steps. They settle most of the many questions at once.
class SampledHistories {
 public:
  SampledHistories(const HistorySearch& search, const Program& program)
      : names_(program.neuron_names()),
        sequences_(search.problem(), search.problem().box, lanes_for(search), steps_for(search)),
        columns_(names_.size()) {
    const Network& network = search.problem().network;
    Random random(1);
    sequences_.draw(random);
    sequences_.run();
    for (std::size_t n = 0; n < names_.size(); ++n) {
      const Slot slot = network.graph.slot_of(network.names.at(names_[n]));
      for (std::size_t row = 0; row < sequences_.lanes() * sequences_.steps(); ++row) {
        const double response = sequences_.value(slot, row % sequences_.lanes(), row / sequences_.lanes());
        columns_[n].push_back(std::isfinite(response) ? response : 0);
      }
    }
  }

  /// For a formula over the responses. It is one of the shortest, and has been replayed.
  [[nodiscard]] std::optional<History> witness(const Formula& formula) const {
    Predicates predicates(names_);
    const std::size_t place = predicates.add(formula);
    const Bits satisfying = predicates.evaluate(columns_, sequences_.lanes() * sequences_.steps())[place];
    if (!satisfying.any()) return std::nullopt;
    const std::size_t row = satisfying.first();
    return sequences_.confirmed(sequences_.draft(row % sequences_.lanes(), row / sequences_.lanes()), formula);
  }

  /// The empty one, and some of several lengths that leave room for one more step.
  [[nodiscard]] std::vector<History> pasts() const {
    constexpr std::size_t kPasts = 24;
    std::vector<History> some(1);
    for (std::size_t lane = 0; sequences_.steps() > 1 && lane < std::min(kPasts, sequences_.lanes()); ++lane) {
      const std::size_t steps =
          std::min({std::size_t{2} << (lane % 4), sequences_.steps() - 1, sequences_.valid_steps(lane)});
      if (steps > 0) some.push_back(sequences_.rounded(sequences_.draft(lane, steps - 1), 3));
    }
    return some;
  }

 private:
  static std::size_t steps_for(const HistorySearch& search) {
    constexpr std::size_t kMostSteps = 32;
    return std::min(search.most_steps().value_or(kMostSteps), kMostSteps);
  }
  static std::size_t lanes_for(const HistorySearch& search) {
    constexpr std::size_t kMostValues = 2'000'000;
    constexpr std::size_t kMostLanes = 1024;
    return std::clamp<std::size_t>(kMostValues / steps_for(search) / search.problem().network.graph.value_count(), 2,
                                   kMostLanes);
  }

  std::vector<std::string> names_;
  Sequences sequences_;
  std::vector<std::vector<double>> columns_;
};

class HistoryCertifier : public Certifier {
 public:
  HistoryCertifier(RuleJudge& rules, const NetworkProblem& problem, const CertificateGoal& goal, const Trace* trace,
                   const Deadline& deadline)
      : Certifier(rules, problem, goal),
        trace_(trace),
        search_(problem, goal.most_steps, deadline.share(kTimeForMemoryRange)),
        inferring_(inferring_responses(rules.program())),
        samples_(search_, rules.program()) {}

 private:
  /// What no memory of the proved range gives, no history does. What some such memory gives, none need.
  void begin(const Deadline& deadline) override {
    const MemoryRange& memory = search_.memory();
    Certificate& known = result();
    known.memory = memory.sides;
    const auto is_named = [&](const Neuron& neuron) { return memory.problem.network.names.contains(neuron.name); };
    if (!std::ranges::all_of(program().neurons, is_named)) {
      for (const Neuron& neuron : program().neurons)
        known.bounds.push_back(
            {{neuron.rules.size(), Interval()}, {neuron.whens.size(), search_.problem().box.exact()}});
      return;
    }
    const Window window(memory.problem, 1, memory.bounded_sides());
    const Certificate wider =
        prove_certificate(judge(), window.problem(), {}, nullptr, deadline.share(kTimeForAnyMemory));
    const auto kept = [](Verdict verdict) { return verdict == Verdict::kUnsat ? verdict : Verdict::kUnknown; };
    known.bounds = wider.bounds;
    if (wider.conflict.verdict == Verdict::kUnsat) rule_out_conflicts();
    known.clashes.clear();
    for (const RuleInference& clash : wider.clashes) known.clashes.push_back({clash.rules, kept(clash.verdict)});
    for (std::size_t n = 0; n < known.uncovered.size(); ++n)
      known.uncovered[n] = {{kept(wider.uncovered[n].answer.verdict)}};
  }

  [[nodiscard]] HistoryFinding find(const Formula& formula, const Deadline& deadline) const {
    if (std::optional<History> history = samples_.witness(formula)) return {Verdict::kSat, std::move(*history)};
    return deadline.passed() ? HistoryFinding() : search_.find(formula, deadline);
  }

  Certificate::Uncovered find_uncovered(std::size_t position, const Deadline& deadline) override {
    const Neuron& neuron = program().neurons[position];
    const Formula formula = is_uncovered(neuron);
    HistoryFinding found = find(formula, deadline);
    if (found.verdict == Verdict::kUnknown && trace_ != nullptr) {
      const History recorded = follow_episodes(search_, {formula}, *trace_).witness;
      if (!recorded.empty()) found = {Verdict::kSat, recorded};
    }
    if (found.verdict != Verdict::kSat) return {{found.verdict}};
    const NetworkProblem& problem = search_.problem();
    const History& history = result().histories.uncovered[position] = std::move(found.history);
    return {{Verdict::kSat, history.back()},
            values_along(problem.network, problem.box.names(), history).back().at(neuron.name)};
  }

  void settle_rules(std::vector<RuleInference>& alone, const std::function<bool()>& is_enough,
                    const Deadline& deadline) override {
    for (const double share : {0.0, kTimeForARule}) {
      for (std::size_t r = 0; r < alone.size() && !is_enough(); ++r) {
        if (alone[r].verdict == Verdict::kUnknown)
          alone[r].verdict = find(inferring_[r], deadline.share(share)).verdict;
      }
    }
  }

  /// A brief effort tries only the samples.
  void settle_clashes(Effort effort, const Deadline& deadline) override {
    constexpr double kMostSeconds = 2;
    constexpr double kMostTurns = 100;
    WitnessHistories& histories = result().histories;
    auto open = static_cast<double>(std::ranges::count(result().clashes, Verdict::kUnknown, &RuleInference::verdict));
    for (RuleInference& clash : result().clashes) {
      if (clash.verdict != Verdict::kUnknown || deadline.passed()) continue;
      std::vector<Formula> responses;
      for (const RuleNumber rule : clash.rules) responses.push_back(inferring_[rule]);
      const double turn = std::min(kMostSeconds, deadline.seconds_left() / std::min(open--, kMostTurns));
      HistoryFinding found = find(conjunction(std::move(responses)), Deadline(effort == Effort::kBrief ? 0 : turn));
      clash.verdict = found.verdict;
      if (found.verdict != Verdict::kSat) continue;
      clash.witness = std::make_shared<const Point>(found.history.back());
      if (histories.conflict.empty()) histories.conflict = found.history;
      histories.clashes[clash.rules] = std::make_shared<const History>(std::move(found.history));
    }
  }

  void bracket(const Deadline& deadline) override {
    History& conflict = result().histories.conflict;
    std::vector<History> pasts = samples_.pasts();
    if (conflict.size() > 1) pasts.emplace_back(conflict.begin(), conflict.end() - 1);
    std::erase_if(
        pasts, [&](const History& past) { return !past.empty() && !replays(search_.problem(), past, constant(true)); });
    const ConflictShare found = bracket_conflicts(
        search_, program(), judge(), pasts, [&](Enclosure share) { return is_good_enough(share); }, deadline);
    result().volume = found.share;
    result().boxes = found.boxes;
    if (found.is_nowhere) rule_out_conflicts();
    if (conflict.empty()) conflict = found.witness;
  }

  void finish(const Deadline& deadline) override {
    settle_clashes(Effort::kThorough, deadline);
    const History& conflict = result().histories.conflict;
    if (!conflict.empty()) result().conflict = {Verdict::kSat, conflict.back()};
    // A proof about any memory needs no bracket, so there may be none yet.
    if (are_conflicts_ruled_out() && !result().volume) result().volume = Enclosure();
  }

  const Trace* trace_;
  HistorySearch search_;
  std::vector<Formula> inferring_;
  SampledHistories samples_;
};

}  // namespace
}  // namespace lpcheck::recurrent

std::unique_ptr<lpcheck::Certifier> lpcheck::recurrent_certifier(RuleJudge& judge, const NetworkProblem& problem,
                                                                 const CertificateGoal& goal, const Trace* trace,
                                                                 const Deadline& deadline) {
  return std::make_unique<recurrent::HistoryCertifier>(judge, problem, goal, trace, deadline);
}
