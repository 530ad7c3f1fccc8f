#include "solver/recurrent/history_certificate.hpp"

#include "lib/trace/predicates.hpp"
#include "solver/network/recorded_conflicts.hpp"
#include "solver/recurrent/conflict_share.hpp"
#include "solver/recurrent/recorded_histories.hpp"
#include "solver/recurrent/replay.hpp"
#include "solver/recurrent/sequences.hpp"

namespace lpcheck::recurrent {
namespace {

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
    return std::min<std::size_t>(search.most_steps().value_or(SIZE_MAX), 32);
  }
  static std::size_t lanes_for(const HistorySearch& search) {
    constexpr std::size_t kMostValues = 2'000'000;
    return std::clamp<std::size_t>(kMostValues / steps_for(search) / search.problem().network.graph.value_count(), 2,
                                   1024);
  }

  std::vector<std::string> names_;
  Sequences sequences_;
  std::vector<std::vector<double>> columns_;
};

class HistoryCertifier {
 public:
  HistoryCertifier(RuleJudge& judge, const HistorySearch& search, const CertificateGoal& goal)
      : judge_(judge),
        program_(judge.program()),
        search_(search),
        goal_(goal),
        inferring_(inferring_responses(program_)),
        samples_(search, program_) {}

  HistoryCertificate run(const Trace* trace, const Deadline& deadline) && {
    rule_out(deadline.share(0.3));
    for (std::size_t n = 0; n < program_.neurons.size(); ++n) look_for_uncovered(n, trace, deadline.share(0.05));
    if (goal_.limit && result_.informative == Verdict::kUnknown) look_for_informative(deadline.share(0.2));
    settle_clashes(false, deadline.share(0.4));
    if (result_.conflict.verdict != Verdict::kUnsat) bracket(deadline.share(0.6));
    settle_clashes(true, deadline);
    conclude();
    return {std::move(result_), std::move(histories_)};
  }

 private:
  /// What no memory of the proved range gives, no history does. What some such memory gives, none need.
  void rule_out(const Deadline& deadline) {
    const MemoryRange& memory = search_.memory();
    const auto is_known = [&](const Neuron& neuron) { return memory.problem.network.names.contains(neuron.name); };
    if (!std::ranges::all_of(program_.neurons, is_known)) return know_nothing();
    const Window window(memory.problem, 1, memory.bounded_sides());
    const Certificate wider = prove_certificate(judge_, window.problem(), {}, nullptr, deadline);
    const auto kept = [](Verdict verdict) { return verdict == Verdict::kUnsat ? verdict : Verdict::kUnknown; };
    result_.bounds = wider.bounds;
    result_.conflict = {kept(wider.conflict.verdict)};
    for (const RuleInference& clash : wider.clashes) result_.clashes.push_back({clash.rules, kept(clash.verdict)});
    for (const Certificate::Uncovered& each : wider.uncovered)
      result_.uncovered.push_back({{kept(each.answer.verdict)}});
  }

  void know_nothing() {
    const PairVerdicts& pairs = judge_.pairs();
    for (RuleNumber rule = 0; rule < pairs.alone.size(); ++rule) {
      if (pairs.alone[rule] == Verdict::kUnsat) result_.clashes.push_back({{rule}});
    }
    for (const auto& [a, b] : pairs.conflicting) result_.clashes.push_back({{a, b}});
    result_.uncovered.resize(program_.neurons.size());
    for (const Neuron& neuron : program_.neurons) {
      result_.bounds.push_back(
          {{neuron.rules.size(), Interval()}, {neuron.whens.size(), search_.problem().box.exact()}});
    }
  }

  [[nodiscard]] HistoryFinding find(const Formula& formula, const Deadline& deadline) const {
    if (std::optional<History> history = samples_.witness(formula)) return {Verdict::kSat, std::move(*history)};
    return deadline.passed() ? HistoryFinding() : search_.find(formula, deadline);
  }

  void look_for_uncovered(std::size_t neuron, const Trace* trace, const Deadline& deadline) {
    Certificate::Uncovered& uncovered = result_.uncovered[neuron];
    if (uncovered.answer.verdict == Verdict::kUnsat) return;
    const Formula formula = is_uncovered(program_.neurons[neuron]);
    HistoryFinding found = find(formula, deadline);
    if (found.verdict == Verdict::kUnknown && trace != nullptr) {
      const History recorded = follow_episodes(search_, {formula}, *trace).witness;
      if (!recorded.empty()) found = {Verdict::kSat, recorded};
    }
    uncovered.answer.verdict = found.verdict;
    if (found.verdict != Verdict::kSat) return;
    const NetworkProblem& problem = search_.problem();
    uncovered.answer.witness = found.history.back();
    uncovered.response =
        values_along(problem.network, problem.box.names(), found.history).back().at(program_.neurons[neuron].name);
    histories_.uncovered[neuron] = std::move(found.history);
  }

  void look_for_informative(const Deadline& deadline) {
    const std::vector<RuleRef>& refs = judge_.refs();
    std::vector<Verdict> inferred(refs.size());
    const auto informative = [&](bool counts_unknown) {
      std::vector<std::size_t> rules(program_.neurons.size());
      for (std::size_t r = 0; r < refs.size(); ++r)
        rules[refs[r].neuron] +=
            inferred[r] == Verdict::kSat || (counts_unknown && inferred[r] == Verdict::kUnknown) ? 1 : 0;
      return std::ranges::count_if(rules, [](std::size_t count) { return count >= 2; }) >= 2;
    };
    for (const double share : {0.0, 0.2}) {
      for (std::size_t r = 0; r < refs.size() && !informative(false); ++r) {
        if (inferred[r] == Verdict::kUnknown) inferred[r] = find(inferring_[r], deadline.share(share)).verdict;
      }
    }
    result_.informative = informative(false) ? Verdict::kSat : informative(true) ? Verdict::kUnknown : Verdict::kUnsat;
  }

  void settle_clashes(bool searches, const Deadline& deadline) {
    auto open = static_cast<double>(std::ranges::count(result_.clashes, Verdict::kUnknown, &RuleInference::verdict));
    for (RuleInference& clash : result_.clashes) {
      if (clash.verdict != Verdict::kUnknown || deadline.passed()) continue;
      std::vector<Formula> responses;
      for (const RuleNumber rule : clash.rules) responses.push_back(inferring_[rule]);
      constexpr double kMostSeconds = 2;
      const double seconds = searches ? std::min(kMostSeconds, deadline.seconds_left() / std::min(open--, 100.0)) : 0;
      HistoryFinding found = find(conjunction(std::move(responses)), Deadline(seconds));
      clash.verdict = found.verdict;
      if (found.verdict != Verdict::kSat) continue;
      clash.witness = std::make_shared<const Point>(found.history.back());
      if (histories_.conflict.empty()) histories_.conflict = found.history;
      histories_.clashes[clash.rules] = std::make_shared<const History>(std::move(found.history));
    }
  }

  [[nodiscard]] bool gap_reached(Enclosure share) const { return !goal_.gap || share.width() <= *goal_.gap; }

  void bracket(const Deadline& deadline) {
    const NetworkProblem& problem = search_.problem();
    std::vector<History> pasts = samples_.pasts();
    if (histories_.conflict.size() > 1) pasts.emplace_back(histories_.conflict.begin(), histories_.conflict.end() - 1);
    std::erase_if(pasts, [&](const History& past) { return !past.empty() && !replays(problem, past, constant(true)); });
    const auto good_enough = [&](Enclosure share) {
      return gap_reached(share) && (!goal_.limit || share.high < *goal_.limit || share.low > *goal_.limit);
    };
    const ConflictShare found = bracket_conflicts(search_, program_, judge_, pasts, good_enough, deadline);
    result_.volume = found.share;
    result_.boxes = found.boxes;
    if (found.is_nowhere) result_.conflict = {Verdict::kUnsat};
    if (histories_.conflict.empty()) histories_.conflict = found.witness;
  }

  void conclude() {
    const bool all_clashes_listed = judge_.joint_checks() == ConflictJudge::JointChecks::kNone &&
                                    std::ranges::count(judge_.pairs().alone, Verdict::kUnknown) == 0;
    const auto is_ruled_out = [](const RuleInference& clash) { return clash.verdict == Verdict::kUnsat; };
    const bool is_free = result_.conflict.verdict == Verdict::kUnsat ||
                         (all_clashes_listed && std::ranges::all_of(result_.clashes, is_ruled_out));
    if (!histories_.conflict.empty()) result_.conflict = {Verdict::kSat, histories_.conflict.back()};
    result_.require_agreement(is_free);
    if (is_free) {
      result_.conflict = {Verdict::kUnsat};
      result_.volume = Enclosure();
      for (RuleInference& clash : result_.clashes) clash.verdict = Verdict::kUnsat;
    }
    result_.gap_reached = result_.volume ? gap_reached(*result_.volume) : result_.conflict_free().has_value();
  }

  RuleJudge& judge_;
  const Program& program_;
  const HistorySearch& search_;
  CertificateGoal goal_;
  std::vector<Formula> inferring_;
  SampledHistories samples_;
  Certificate result_;
  WitnessHistories histories_;
};

}  // namespace

HistoryCertificate certify_histories(RuleJudge& judge, const HistorySearch& search, const CertificateGoal& goal,
                                     const Trace* trace, const Deadline& deadline) {
  return HistoryCertifier(judge, search, goal).run(trace, deadline);
}

}  // namespace lpcheck::recurrent
