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
  QuestionSearch(const NetworkProblem& problem, const Question& question, const RecordedEvidence& evidence)
      : problem_(problem),
        question_(question),
        evidence_(evidence),
        sought_(conjunction({problem.assumed, question.sought()})),
        search_(problem.network, problem.box, as_candidates(evidence.premised)) {}

  NetworkAnswer answer(const Deadline& deadline) && {
    result_.recorded_outside = evidence_.witnesses_outside;
    take_recorded_witnesses();
    result_.outcome = decide(deadline);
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
  void take_recorded_witnesses() {
    for (const TraceState& step : evidence_.first_witnesses) {
      if (result_.witnesses.size() == std::max<std::size_t>(question_.witnesses, 1)) return;
      Point state = step.exact_state(problem_.box.names());
      if (!search_.replays(sought_, state)) continue;
      result_.witnesses.push_back(std::move(state));
      result_.recorded_at.push_back(step.place);
    }
  }

  QueryOutcome decide(const Deadline& deadline) {
    const QueryOutcome if_found = question_.conclusion ? QueryOutcome::kRefuted : QueryOutcome::kSat;
    if (!result_.witnesses.empty()) return if_found;
    SearchResult found = search_.find(sought_, NetworkSearch::Effort::kUnlimited, deadline);
    if (found.verdict == Verdict::kSat) {
      result_.witnesses = {search_.well_inside(sought_, found.witness, deadline)};
      return if_found;
    }
    if (found.verdict == Verdict::kUnknown) {
      result_.undecided = std::move(found.undecided);
      return QueryOutcome::kUnknown;
    }
    if (!question_.conclusion) return QueryOutcome::kUnsat;
    // No counterexample is a proof only if some state satisfies the premise.
    const Verdict possible =
        search_.find(conjunction({problem_.assumed, question_.premise}), NetworkSearch::Effort::kUnlimited, deadline)
            .verdict;
    if (possible == Verdict::kUnknown) return QueryOutcome::kUnknown;
    return possible == Verdict::kSat ? QueryOutcome::kProved : QueryOutcome::kVacuous;
  }

  void add_sampled_witnesses(const Deadline& deadline) {
    const Samples samples(problem_.network, problem_.box, FormulaEvent(problem_.network, constant(false)),
                          deadline.share(0.5));
    const NetworkSearch sampled(problem_.network, problem_.box, samples);
    for (Point& state : sampled.sampled_witnesses(sought_, question_.witnesses, deadline)) {
      if (result_.witnesses.size() < question_.witnesses && std::ranges::count(result_.witnesses, state) == 0)
        result_.witnesses.push_back(std::move(state));
    }
  }

  const NetworkProblem& problem_;
  const Question& question_;
  const RecordedEvidence& evidence_;
  Formula sought_;
  NetworkSearch search_;
  NetworkAnswer result_;
};

}  // namespace

NetworkAnswer answer_about_network(const NetworkProblem& problem, const Question& question,
                                   const RecordedEvidence& evidence, const Deadline& deadline) {
  NetworkAnswer answer = QuestionSearch(problem, question, evidence).answer(deadline);
  if (question.witnesses == 0) {
    answer.witnesses.clear();
    answer.outputs.clear();
  }
  return answer;
}

NetworkAnswer answer_about_network(const NetworkProblem& problem, const Question& question, const Trace* trace,
                                   const Deadline& deadline) {
  return answer_about_network(
      problem, question, trace != nullptr ? gather_evidence(problem, *trace, question) : RecordedEvidence(), deadline);
}

}  // namespace lpcheck
