#include "frontends/jobs/query/query.hpp"

#include <algorithm>

#include "frontends/jobs/query/network_query.hpp"
#include "grammar/parser.hpp"
#include "lib/support/error.hpp"
#include "lib/trace/predicates.hpp"
#include "solver/z3/witness.hpp"

namespace lpcheck {
namespace {

using Outcome = QueryResult::Outcome;

/// Splits a query into clauses, and credits those that are a named rule, or its negation, to that rule's line.
void add_credited_clauses(const Program& program, const Formula& formula, const std::vector<RuleRef>& named,
                          Core& clauses) {
  const bool is_not = formula.kind == Formula::Kind::kNot;
  for (const RuleRef ref : named) {
    const Rule& rule = program.rule(ref);
    if (formula == rule.formula) return add_rule_clauses(program, ref, clauses);
    if (is_not && formula.operands.front() == rule.formula) {
      return clauses.push_back({Clause::Origin::kNegatedRule, flattened(formula), rule.source.line, ref});
    }
  }
  if (formula.kind != Formula::Kind::kAnd) return add_query_clauses(formula, clauses);
  for (const Formula& operand : formula.operands) add_credited_clauses(program, operand, named, clauses);
}

void answer(const QueryRequest& request, const std::vector<RuleRef>& named, QueryResult& result) {
  const Program& program = result.file.program;
  Solver solver(request.timeout);
  require_states(solver, result.file);
  const Domain domain(program);
  Formula asked = result.formulas.front();
  Answer found = solve_readably(solver, domain.with(asked), domain.variables);
  const Verdict& verdict = found.verdict;
  if (verdict == Verdict::kUnknown) return;
  result.outcome = verdict == Verdict::kSat ? Outcome::kSat : request.implies ? Outcome::kVacuous : Outcome::kUnsat;
  if (verdict == Verdict::kSat && request.implies) {
    asked = conjunction({asked, negation(result.formulas.back())});
    found = solve_readably(solver, domain.with(asked), domain.variables);
    result.outcome = verdict == Verdict::kSat     ? Outcome::kRefuted
                     : verdict == Verdict::kUnsat ? Outcome::kProved
                                                  : Outcome::kUnknown;
  }
  if (verdict == Verdict::kSat) {
    result.witnesses = varied_witnesses(solver, domain.with(asked), domain.variables, found.witness, request.witnesses);
    result.region = describe_region(solver, domain, asked);
  } else if (verdict == Verdict::kUnsat) {
    Core clauses = domain_clauses(program);
    add_credited_clauses(program, asked, named, clauses);
    result.core = minimal_core(solver, std::move(clauses));
  }
}

/// The states that the verdict speaks of.
Formula domain_of(const QueryResult& result) {
  const Formula domain = result.file.program.domain();
  return result.scope ? conjunction({domain, result.scope->box.to_formula(result.scope->states)}) : domain;
}

class MatchCounter {
 public:
  MatchCounter(const QueryResult& result, const std::vector<RuleRef>& named, const Trace& trace)
      : columns_(choose_columns(result, named, trace)), predicates_(columns_) {
    const Formula domain = domain_of(result);
    premise_ = predicates_.add(result.formulas.front());
    conclusion_ = predicates_.add(result.formulas.back());
    domain_ = predicates_.add(trace.has_all(variables(domain)) ? domain : constant(true));
  }

  Matches run(const Trace& trace, const RowSink& rows) && {
    if (rows) rows(trace.columns());
    const ScanSummary summary = trace.scan({.columns = columns_, .texts = rows != nullptr}, [&](const Batch& batch) {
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
  std::vector<std::string> choose_columns(const QueryResult& result, const std::vector<RuleRef>& named,
                                          const Trace& trace) {
    const Program& program = result.file.program;
    std::vector<std::string> columns;
    for (const RuleRef ref : named) {
      const std::string& name = program.neurons[ref.neuron].name;
      if (!trace.has(name) || std::ranges::count(columns, name) > 0) continue;
      columns.push_back(name);
      matches_.responses.emplace_back(name, std::nullopt);
    }
    for (const Formula& formula : result.formulas) add_variables(formula, columns);
    if (trace.has_all(variables(domain_of(result)))) add_variables(domain_of(result), columns);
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
    }
    for (const EpisodeRun& run : batch.runs) {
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

/// A proof holds only within its domain and for exact values. Steps that break its conclusion show that the robot does
/// not keep to those, so the claim must not pass.
QueryResult weighed_against_trace(QueryResult result) {
  const bool is_broken = result.breaking_outside > 0 || (result.matches && result.matches->violating > 0);
  if (result.outcome == Outcome::kProved && is_broken) result.outcome = Outcome::kContradicted;
  return result;
}

QueryResult query_with_network(const ProgramFile& file, const QueryRequest& request) {
  if (!request.trace.given()) return query_network(file, request, nullptr);
  const Trace trace = open_trace(request.trace, file.program, Passes::kSeveral).trace;
  QueryResult result = query_network(file, request, &trace);
  if (request.rows || trace.has_all(variables(conjunction(result.formulas))))
    result.matches = MatchCounter(result, {}, trace).run(trace, request.rows);
  return weighed_against_trace(std::move(result));
}

}  // namespace

Status QueryResult::status() const {
  if (outcome == Outcome::kUnknown || (outcome == Outcome::kSat && region && region->undecided()))
    return Status::kUndecided;
  return outcome == Outcome::kSat || outcome == Outcome::kProved ? Status::kPass : Status::kFail;
}

QueryResult query(const ProgramFile& file, const QueryRequest& request) {
  if (!request.trace.given() && (request.rows || request.trace.where)) refuse("--rows and --where need --trace");
  if (request.network) return query_with_network(file, request);
  Query asked = parse_query(request.formula, file.program, "the query");
  QueryResult result{file, {asked.formula}};
  if (request.implies) {
    const Query conclusion = parse_query(*request.implies, file.program, "--implies");
    result.formulas.push_back(conclusion.formula);
    asked.rules.insert(asked.rules.end(), conclusion.rules.begin(), conclusion.rules.end());
  }
  answer(request, asked.rules, result);
  if (!request.trace.given()) return result;
  const Trace trace = open_trace(request.trace, file.program, Passes::kOne).trace;
  result.matches = MatchCounter(result, asked.rules, trace).run(trace, request.rows);
  return weighed_against_trace(std::move(result));
}

}  // namespace lpcheck
