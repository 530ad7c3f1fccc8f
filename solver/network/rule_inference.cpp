#include "solver/network/rule_inference.hpp"

#include "lib/support/parallel.hpp"

namespace lpcheck {
namespace {

/// A wide layer has 100,000 pairs, and a few hundred samples show most of them. Each is replayed once, for all its
/// rules.
void settle_by_samples(const NetworkProblem& problem, const Samples& samples, const std::vector<Formula>& inferring,
                       const Deadline& deadline, std::vector<RuleInference>& inferences) {
  const NetworkSearch search(problem.network, problem.box, samples);
  const Bits in_domain = samples.satisfying(problem.assumed);
  std::vector<Bits> inferred;
  for (const Formula& responses : inferring) inferred.push_back(samples.satisfying(responses) & in_domain);
  std::map<std::size_t, std::shared_ptr<const Point>> replayed;
  for (RuleInference& inference : inferences) {
    const auto is_never_inferred = [&](RuleNumber rule) { return inferring[rule].kind == Formula::Kind::kFalse; };
    if (std::ranges::any_of(inference.rules, is_never_inferred)) inference.verdict = Verdict::kUnsat;
    if (inference.verdict != Verdict::kUnknown) continue;
    const std::size_t sample = (inferred[inference.rules.front()] & inferred[inference.rules.back()]).first();
    if (sample == samples.size() || inference.rules.size() > 2) continue;
    if (!replayed.contains(sample) && !deadline.passed()) {
      std::vector<Formula> all{problem.assumed};
      for (std::size_t rule = 0; rule < inferring.size(); ++rule) {
        if (inferred[rule].test(sample)) all.push_back(inferring[rule]);
      }
      const std::optional<Point> state = search.witness_near(conjunction(std::move(all)), sample);
      replayed[sample] = state ? std::make_shared<Point>(*state) : nullptr;
    }
    if (const auto known = replayed.find(sample); known != replayed.end() && known->second)
      inference = {inference.rules, Verdict::kSat, known->second};
  }
}

}  // namespace

std::vector<Formula> inferring_responses(const Program& program) {
  std::vector<Formula> formulas;
  for (const RuleRef ref : program.rule_refs()) {
    const Neuron& neuron = program.neurons[ref.neuron];
    std::vector<Formula> ways;
    for (const When& when : neuron.whens) {
      if (when.rule == ref.rule) ways.push_back(when.response.to_formula(neuron.name));
    }
    formulas.push_back(disjunction(std::move(ways)));
  }
  return formulas;
}

void settle_inferences(const Program& program, const NetworkProblem& problem, const Samples& samples,
                       NetworkSearch::Effort effort, const Deadline& deadline, std::vector<RuleInference>& inferences) {
  const std::vector<Formula> inferring = inferring_responses(program);
  settle_by_samples(problem, samples, inferring, deadline, inferences);
  std::vector<RuleInference*> open;
  for (RuleInference& inference : inferences) {
    if (inference.verdict == Verdict::kUnknown) open.push_back(&inference);
  }
  const NetworkSearch search(problem.network, problem.box, samples);
  parallel_for_until(open.size(), deadline, [&](std::size_t q, const Deadline& own) {
    if (own.passed()) return;
    std::vector<Formula> parts{problem.assumed};
    for (const RuleNumber rule : open[q]->rules) parts.push_back(inferring[rule]);
    SearchResult answer = search.find(conjunction(std::move(parts)), effort, own);
    open[q]->verdict = answer.verdict;
    open[q]->is_left_to_rounding = answer.verdict == Verdict::kUnknown && answer.stop == Stop::kRealOnly;
    if (answer.verdict == Verdict::kSat) open[q]->witness = std::make_shared<Point>(std::move(answer.witness));
  });
}

}  // namespace lpcheck
