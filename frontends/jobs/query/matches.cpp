#include "frontends/jobs/query/matches.hpp"

#include <algorithm>
#include <map>

#include "lib/trace/predicates.hpp"

namespace lpcheck {
namespace {

class MatchCounter {
 public:
  MatchCounter(const Trace& trace, const Question& question, const Formula& domain,
               const std::vector<std::string>& neurons)
      : columns_(choose_columns(trace, question, domain, neurons)), predicates_(columns_) {
    premise_ = predicates_.add(question.premise);
    conclusion_ = predicates_.add(question.conclusion.value_or(question.premise));
    domain_ = predicates_.add(trace.has_all(variables(domain)) ? domain : constant(true));
  }

  Matches run(const Trace& trace, const RowSink& rows) && {
    if (rows) rows(trace.columns());
    ScanRequest request{columns_};
    if (rows != nullptr) request.texts = trace.all_positions();
    const ScanSummary summary = trace.scan(request, [&](const Batch& batch) {
      return [&, truth = predicates_.evaluate(batch.columns, batch.rows)] { add(batch, truth, rows); };
    });
    matches_.trace_name = trace.name();
    matches_.steps = summary.steps;
    matches_.dropped_rows = summary.dropped_rows;
    matches_.all_episodes = summary.episodes.size();
    for (const auto& [episode, steps] : by_episode_)
      matches_.episodes.emplace_back(summary.episodes[episode].label, steps);
    for (const auto& [episode, steps] : violating_by_episode_)
      matches_.violating_episodes.emplace_back(summary.episodes[episode].label, steps);
    return std::move(matches_);
  }

 private:
  /// The named neurons come first.
  std::vector<std::string> choose_columns(const Trace& trace, const Question& question, const Formula& domain,
                                          const std::vector<std::string>& neurons) {
    std::vector<std::string> columns;
    for (const std::string& name : neurons) {
      if (!trace.has(name) || std::ranges::count(columns, name) > 0) continue;
      columns.push_back(name);
      matches_.responses.emplace_back(name, std::nullopt);
    }
    add_variables(question.sought(), columns);
    if (trace.has_all(variables(domain))) add_variables(domain, columns);
    return columns;
  }

  void add(const Batch& batch, const std::vector<Bits>& truth, const RowSink& rows) {
    const Bits& matching = truth[premise_];
    matches_.matching += matching.count();
    const Bits violating = matching & ~truth[conclusion_];
    matches_.violating += violating.count();
    if (!matches_.first_violation && violating.any()) matches_.first_violation = batch.where(violating.first());
    matches_.out_of_domain += matching.count_both(~truth[domain_]);
    for (const EpisodeRun& run : batch.runs) {
      if (const std::size_t steps = matching.count(run.begin, run.end); steps > 0) by_episode_[run.episode] += steps;
      if (const std::size_t steps = violating.count(run.begin, run.end); steps > 0)
        violating_by_episode_[run.episode] += steps;
    }
    matching.for_each([&](std::size_t row) {
      for (std::size_t n = 0; n < matches_.responses.size(); ++n) {
        const double response = batch.columns[n][row];
        std::optional<Range>& range = matches_.responses[n].second;
        range =
            range ? Range{std::min(range->low, response), std::max(range->high, response)} : Range{response, response};
      }
      if (rows) rows(batch.texts[row]);
    });
  }

  Matches matches_;
  std::vector<std::string> columns_;
  Predicates predicates_;
  std::size_t premise_ = 0;
  std::size_t conclusion_ = 0;
  std::size_t domain_ = 0;
  std::map<std::size_t, std::uint64_t> by_episode_;
  std::map<std::size_t, std::uint64_t> violating_by_episode_;
};

}  // namespace

Matches count_matches(const Trace& trace, const Question& question, const Formula& domain,
                      const std::vector<std::string>& neurons, const RowSink& rows) {
  return MatchCounter(trace, question, domain, neurons).run(trace, rows);
}

}  // namespace lpcheck
