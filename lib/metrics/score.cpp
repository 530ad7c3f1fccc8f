#include "lib/metrics/score.hpp"

#include <algorithm>
#include <array>

#include "lib/interpret/calibration.hpp"
#include "lib/support/error.hpp"
#include "lib/support/extremes.hpp"

namespace lpcheck {
namespace {

struct PairCount {
  std::uint64_t steps = 0;
  std::array<std::uint64_t, 2> broken{};
};

/// What is known of each step of one batch.
struct Marks {
  std::vector<Bits> inferred;
  std::vector<Bits> truth;  ///< of each compiled predicate
  Bits conflicting;
  Bits unknown;
  Bits uncovered;
  Bits containing;
  std::vector<Bits> involved;  ///< by neuron
  BitCounts conflicting_pairs;
  BitCounts unknown_pairs;
  std::map<std::size_t, BitCounts> conjuncts_held;  ///< by the number of conjuncts in the rule

  std::vector<RuleTally> rules;
  std::vector<NeuronTally> neurons;
  std::vector<std::pair<std::size_t, PairCount>> pairs;
  Occurrences out_of_domain;
  std::vector<std::uint64_t> state_hashes;

  [[nodiscard]] StepTally tally(std::size_t begin, std::size_t end) const {
    StepTally sums{end - begin,
                   conflicting.count(begin, end),
                   unknown.count(begin, end),
                   uncovered.count(begin, end),
                   conflicting_pairs.sum(begin, end),
                   unknown_pairs.sum(begin, end),
                   containing.count(begin, end)};
    for (const auto& [conjuncts, held] : conjuncts_held) {
      sums.accuracy +=
          static_cast<double>(held.sum(begin, end)) * (StepTally::kAccuracyUnit / static_cast<double>(conjuncts));
    }
    return sums;
  }
};

Occurrences occurrences(const Bits& steps, const Batch& batch) {
  return steps.any() ? Occurrences{steps.count(), batch.where(steps.first())} : Occurrences{};
}

class Scorer {
 public:
  Scorer(const Program& program, const Trace& trace, ConflictJudge& judge)
      : interpreter_(program),
        refs_(program.rule_refs()),
        judge_(judge),
        verdicts_(judge.pairs()),
        joint_checks_(judge.joint_checks()),
        trusts_witnesses_(is_calibrated(program) && joint_checks_ != ConflictJudge::JointChecks::kAll),
        columns_(choose_columns(program, trace)),
        predicates_(columns_),
        pair_counts_(verdicts_.conflicting.size()) {
    score_.has_states = trace.has_all(program.used_variables());
    score_.rules.resize(refs_.size());
    score_.neurons.resize(program.neurons.size());
    std::vector<Formula> checkable;
    for (const Formula& part : conjuncts(program.domain())) {
      if (trace.has_all(variables(part))) {
        checkable.push_back(part);
      } else {
        add_variables(part, score_.unchecked_variables);
      }
    }
    std::erase_if(score_.unchecked_variables, [&](const std::string& name) { return trace.has(name); });
    domain_ = predicates_.add(conjunction(checkable));
    // Without states, a sample of the responses can still show which neuron is at fault.
    if (score_.has_states || promised_conflict_rate(program)) score_.sample.columns = columns_;
    if (!score_.has_states) return;
    for (const RuleRef ref : refs_) {
      rule_predicate_.push_back(predicates_.add(program.rule(ref).formula));
      auto& parts = conjunct_predicates_.emplace_back();
      for (const Formula& part : conjuncts(program.rule(ref).formula)) parts.push_back(predicates_.add(part));
    }
  }

  Score run(const Trace& trace, bool with_returns) && {
    score_.scan = trace.scan({columns_, with_returns}, [&](const Batch& batch) {
      return [this, &batch, marks = mark(batch)]() mutable { commit(batch, marks); };
    });
    score_.episodes.resize(score_.scan.episodes.size());
    score_.sample.settle();
    for (std::size_t p = 0; p < pair_counts_.size(); ++p) {
      const auto& [steps, broken] = pair_counts_[p];
      if (steps == 0) continue;
      score_.conflicts[{verdicts_.conflicting[p].first, verdicts_.conflicting[p].second}] = {
          steps, {broken.begin(), score_.has_states ? broken.end() : broken.begin()}};
    }
    for (RuleNumber r = 0; r < refs_.size(); ++r) {
      const std::uint64_t steps = score_.rules[r].inferred;
      if (verdicts_.alone[r] != Verdict::kUnsat || steps == 0) continue;
      score_.conflicts[{r}] = {steps, std::vector(score_.has_states ? 1 : 0, steps - score_.rules[r].correct)};
    }
    return std::move(score_);
  }

 private:
  static std::vector<std::string> choose_columns(const Program& program, const Trace& trace) {
    std::vector<std::string> columns = program.neuron_names();
    const std::vector<std::string> used = program.used_variables();
    for (const std::string& name : trace.has_all(used) ? used : variables(program.domain())) {
      if (trace.has(name)) columns.push_back(name);
    }
    return columns;
  }

  [[nodiscard]] bool is_sampling() const { return !score_.sample.columns.empty(); }

  [[nodiscard]] const Bits& holds(const Marks& marks, RuleNumber rule) const {
    return marks.truth[rule_predicate_[rule]];
  }

  [[nodiscard]] Marks mark(const Batch& batch) const {
    const Bits none(batch.rows);
    Marks marks{.inferred = interpreter_.infer_all(batch.columns, batch.rows),
                .truth = predicates_.evaluate(batch.columns, batch.rows),
                .conflicting = none,
                .unknown = none,
                .uncovered = none,
                .containing = none,
                .involved = std::vector(interpreter_.neurons(), none)};
    marks.out_of_domain = occurrences(~marks.truth[domain_], batch);
    for (const Bits& steps : marks.inferred) marks.rules.push_back({.inferred = steps.count()});
    mark_neurons(batch, marks);
    mark_pairs(marks);
    mark_empty_rules(marks);
    for (const Bits& steps : marks.involved) marks.conflicting |= steps;
    if (score_.has_states) mark_states(marks);
    if (is_sampling()) marks.state_hashes = hash_states(batch, score_.has_states ? interpreter_.neurons() : 0);
    return marks;
  }

  void mark_neurons(const Batch& batch, Marks& marks) const {
    std::vector<Bits> covered(interpreter_.neurons(), Bits(batch.rows));
    for (RuleNumber r = 0; r < refs_.size(); ++r) covered[refs_[r].neuron] |= marks.inferred[r];
    for (std::size_t n = 0; n < covered.size(); ++n) {
      const Bits uncovered = ~covered[n];
      marks.uncovered |= uncovered;
      const auto [lowest, highest] = extremes_of(batch.columns[n]);
      marks.neurons.push_back({occurrences(uncovered, batch), lowest, highest});
    }
  }

  void mark_pairs(Marks& marks) const {
    Bits both;
    for (std::size_t p = 0; p < verdicts_.conflicting.size(); ++p) {
      const auto [a, b] = verdicts_.conflicting[p];
      if (marks.rules[a].inferred == 0 || marks.rules[b].inferred == 0) continue;
      PairCount count{both.assign_both(marks.inferred[a], marks.inferred[b])};
      if (count.steps == 0) continue;
      marks.conflicting_pairs.add(both);
      for (const std::size_t neuron : {refs_[a].neuron, refs_[b].neuron}) {
        marks.involved[neuron] |= both;
        marks.neurons[neuron].conflicting_pairs += count.steps;
      }
      if (score_.has_states) {
        count.broken = {count.steps - both.count_both(holds(marks, a)), count.steps - both.count_both(holds(marks, b))};
      }
      marks.pairs.emplace_back(p, count);
    }
    for (const auto& [a, b] : verdicts_.unknown) marks.unknown_pairs.add(marks.inferred[a] & marks.inferred[b]);
  }

  /// An inferred rule that no state satisfies conflicts alone, and so with every other neuron's rule.
  void mark_empty_rules(Marks& marks) const {
    std::map<std::size_t, Bits> empty;
    for (RuleNumber r = 0; r < refs_.size(); ++r) {
      if (verdicts_.alone[r] != Verdict::kUnsat) continue;
      empty.try_emplace(refs_[r].neuron, marks.conflicting.size()).first->second |= marks.inferred[r];
    }
    for (const auto& [neuron, steps] : empty) {
      marks.involved[neuron] |= steps;
      for (std::size_t other = 0; other < interpreter_.neurons(); ++other) {
        if (other == neuron) continue;
        const bool counted_already = other < neuron && empty.contains(other);
        const Bits clashing = counted_already ? steps & ~empty.at(other) : steps;
        marks.conflicting_pairs.add(clashing);
        for (const std::size_t party : {neuron, other}) marks.neurons[party].conflicting_pairs += clashing.count();
      }
    }
  }

  void mark_states(Marks& marks) const {
    Bits broken(marks.conflicting.size());
    for (RuleNumber r = 0; r < refs_.size(); ++r) {
      RuleTally& tally = marks.rules[r];
      tally.holds = holds(marks, r).count();
      if (tally.inferred == 0) continue;
      tally.correct = marks.inferred[r].count_both(holds(marks, r));
      broken |= ~holds(marks, r) & marks.inferred[r];
      BitCounts& held = marks.conjuncts_held[conjunct_predicates_[r].size()];
      for (const std::size_t conjunct : conjunct_predicates_[r]) {
        const Bits steps = marks.inferred[r] & marks.truth[conjunct];
        tally.conjuncts_held += steps.count();
        held.add(steps);
      }
    }
    marks.containing = ~broken;
    // The evaluator shares no code with the solver, so each recorded state cross-checks the solver's verdicts.
    if ((marks.containing & marks.conflicting & marks.truth[domain_]).any()) {
      throw SelfCheckError("a recorded state satisfies rules that were judged to conflict");
    }
  }

  void refer_to_judge(const Batch& batch, Marks& marks) {
    RuleSet joint;
    for (std::size_t row = 0; row < batch.rows; ++row) {
      if (trusts_witnesses_ && marks.containing.test(row) && marks.truth[domain_].test(row)) continue;
      const bool has_pair_conflict = marks.conflicting.test(row);
      if (has_pair_conflict && joint_checks_ != ConflictJudge::JointChecks::kAll) continue;
      interpreter_.joint_program(batch.columns, row, joint);
      const Verdict verdict = judge_.decide(joint);
      if (has_pair_conflict && verdict == Verdict::kSat) {
        throw SelfCheckError("a joint program is satisfiable although two of its rules conflict");
      }
      if (has_pair_conflict || verdict == Verdict::kSat) continue;
      (verdict == Verdict::kUnsat ? marks.conflicting : marks.unknown).set(row);
      if (verdict == Verdict::kUnknown) continue;
      const RuleSet core = judge_.core(joint);
      ConflictTally tally{1};
      for (const RuleNumber rule : core) {
        marks.involved[refs_[rule].neuron].set(row);
        if (score_.has_states) tally.broken.push_back(holds(marks, rule).test(row) ? 0 : 1);
      }
      score_.conflicts[core].merge(tally);
    }
  }

  void commit(const Batch& batch, Marks& marks) {
    if (joint_checks_ != ConflictJudge::JointChecks::kNone) refer_to_judge(batch, marks);
    score_.total.merge(marks.tally(0, batch.rows));
    if (is_sampling() && batch.runs.empty())
      score_.sample.offer(batch, marks.state_hashes, {0, batch.rows}, batch.first_step);
    for (std::size_t r = 0; r < batch.runs.size(); ++r) {
      const EpisodeRun& run = batch.runs[r];
      if (run.episode >= score_.episodes.size()) score_.episodes.resize(run.episode + 1);
      if (is_sampling()) score_.sample.offer(batch, marks.state_hashes, run, score_.episodes[run.episode].steps);
      score_.episodes[run.episode].merge(marks.tally(run.begin, run.end));
    }
    Blocks& blocks = score_.blocks;
    blocks.make_room(batch.first_step + batch.rows);
    for (std::size_t begin = 0; begin < batch.rows;) {
      const std::uint64_t block = (batch.first_step + begin) / blocks.length;
      const std::size_t end = std::min<std::size_t>(batch.rows, (block + 1) * blocks.length - batch.first_step);
      blocks.tallies[block].merge(marks.tally(begin, end));
      begin = end;
    }
    for (RuleNumber r = 0; r < refs_.size(); ++r) {
      if (score_.has_states) marks.rules[r].conflicts_inside = marks.conflicting.count_both(holds(marks, r));
      score_.rules[r].merge(marks.rules[r]);
    }
    for (std::size_t n = 0; n < marks.neurons.size(); ++n) {
      marks.neurons[n].conflicting_steps = marks.involved[n].count();
      score_.neurons[n].merge(marks.neurons[n]);
    }
    for (const auto& [pair, count] : marks.pairs) {
      pair_counts_[pair].steps += count.steps;
      pair_counts_[pair].broken[0] += count.broken[0];
      pair_counts_[pair].broken[1] += count.broken[1];
    }
    score_.out_of_domain.merge(marks.out_of_domain);
  }

  Interpreter interpreter_;
  std::vector<RuleRef> refs_;
  ConflictJudge& judge_;
  const PairVerdicts& verdicts_;
  ConflictJudge::JointChecks joint_checks_;
  /// Whether a state that its joint program holds settles, without the judge, that the step has no conflict.
  bool trusts_witnesses_;
  std::vector<std::string> columns_;
  Predicates predicates_;
  std::size_t domain_ = 0;
  std::vector<std::size_t> rule_predicate_;
  std::vector<std::vector<std::size_t>> conjunct_predicates_;
  std::vector<PairCount> pair_counts_;
  Score score_;
};

}  // namespace

Score score_trace(const Program& program, const Trace& trace, ConflictJudge& judge, bool with_returns) {
  return Scorer(program, trace, judge).run(trace, with_returns);
}

}  // namespace lpcheck
