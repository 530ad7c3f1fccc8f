#include "solver/network/network_question.hpp"

#include <algorithm>

#include "solver/network/network_search.hpp"

namespace lpcheck {
namespace {

std::vector<Candidate> as_candidates(const EvenSample& sample) {
  std::vector<Candidate> candidates;
  for (const TraceState& step : sample.steps) candidates.push_back({step.state});
  return candidates;
}

class QuestionSearch {
 public:
  QuestionSearch(const NetworkProblem& problem, const Question& question, const ClaimTally& evidence)
      : problem_(problem),
        question_(question),
        evidence_(evidence),
        search_(problem.network, problem.box, as_candidates(evidence.premised)) {}

  NetworkAnswer answer(const Deadline& deadline) && {
    take_recorded_witnesses();
    static_cast<Decided&>(result_) = decide(question_, [&](const Formula& formula, Seeking seeking) {
      return find(conjunction({problem_.assumed, formula}), seeking, deadline);
    });
    if (!result_.witnesses.empty() && result_.witnesses.size() < question_.witnesses) add_sampled_witnesses(deadline);
    for (const Point& witness : result_.witnesses) {
      auto& outputs = result_.outputs.emplace_back();
      for (const std::string& name : variables(question_.sought())) {
        if (!problem_.network.is_state(name)) outputs.emplace_back(name, search_.value_at(name, witness));
      }
    }
    return std::move(result_);
  }

 private:
  [[nodiscard]] Formula sought() const { return conjunction({problem_.assumed, question_.sought()}); }

  void take_recorded_witnesses() {
    for (const TraceState& step : evidence_.first_witnesses) {
      if (result_.witnesses.size() == std::max<std::size_t>(question_.witnesses, 1)) return;
      Point state = step.exact_state(problem_.box.names());
      if (!search_.replays(sought(), state)) continue;
      result_.witnesses.push_back(std::move(state));
      result_.recorded_at.push_back(step.place);
    }
  }

  Searched find(const Formula& formula, Seeking seeking, const Deadline& deadline) {
    if (seeking == Seeking::kWitness && !result_.witnesses.empty()) return {Verdict::kSat};
    SearchResult found = search_.find(formula, NetworkSearch::Effort::kUnlimited, deadline);
    if (seeking == Seeking::kWitness) {
      if (found.verdict == Verdict::kSat) result_.witnesses = {search_.well_inside(formula, found.witness, deadline)};
      result_.undecided = std::move(found.undecided);
    }
    return {found.verdict, found.stop};
  }

  void add_sampled_witnesses(const Deadline& deadline) {
    const Samples samples(problem_.network, problem_.box, FormulaEvent(problem_.network, constant(false)),
                          deadline.share(0.5));
    const NetworkSearch sampled(problem_.network, problem_.box, samples);
    for (Point& state : sampled.sampled_witnesses(sought(), question_.witnesses, deadline)) {
      if (result_.witnesses.size() < question_.witnesses && std::ranges::count(result_.witnesses, state) == 0)
        result_.witnesses.push_back(std::move(state));
    }
  }

  const NetworkProblem& problem_;
  const Question& question_;
  const ClaimTally& evidence_;
  NetworkSearch search_;
  NetworkAnswer result_;
};

}  // namespace

TalliedClaim computed_claim(const NetworkProblem& problem, const Question& question) {
  return {question.premise, question.sought(),
          conjunction({problem.box.exact().to_formula(problem.box.names()), problem.assumed}),
          TalliedClaim::Values::kComputed};
}

NetworkAnswer answer_about_network(const NetworkProblem& problem, const Question& question, const ClaimTally* recorded,
                                   const Deadline& deadline) {
  static const ClaimTally kNothingRecorded;
  NetworkAnswer answer =
      QuestionSearch(problem, question, recorded != nullptr ? *recorded : kNothingRecorded).answer(deadline);
  if (question.witnesses == 0) {
    answer.witnesses.clear();
    answer.outputs.clear();
  }
  return answer;
}

}  // namespace lpcheck
