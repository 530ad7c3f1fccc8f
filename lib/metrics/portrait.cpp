#include "lib/metrics/portrait.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "lib/interpret/calibration.hpp"
#include "lib/support/numbers.hpp"
#include "lib/support/random.hpp"
#include "lib/support/text.hpp"

namespace lpcheck {
namespace {

class PortraitPass {
 public:
  PortraitPass(const Program& program, const Trace& trace, const Score& score, ConflictJudge& judge,
               std::vector<std::vector<RuleRef>> conflicts)
      : conflicts_(std::move(conflicts)),
        score_(score),
        judge_(judge),
        interpreter_(program),
        has_step_(trace.has(kStepColumn)),
        columns_(choose_columns(program, trace)),
        predicates_(columns_) {
    for (const RuleRef ref : program.rule_refs()) {
      if (score.has_states) rule_predicate_.push_back(predicates_.add(program.rule(ref).formula));
    }
    portrait_.histograms.assign(interpreter_.rules(), std::vector<std::uint64_t>(Portrait::kHistogramBins));
    const std::size_t values_per_step =
        interpreter_.neurons() + 2 * portrait_.variables.size() + interpreter_.rules() / 16;
    sample_share_ = std::clamp(300000 / static_cast<double>(values_per_step), 20.0, 8000.0) /
                    static_cast<double>(score.total.steps);
    longest_stretch_ = std::clamp<std::size_t>(30000 / (portrait_.variables.size() + 2), 20, 1000);
    portrait_.is_calibrated = lpcheck::is_calibrated(program);
    portrait_.flags_escapes = promised_coverage(program) && score.has_states;
    if (!portrait_.variables.empty()) portrait_.examples.resize(conflicts_.size());
    choose_episodes();
  }

  Portrait run(const Trace& trace) && {
    trace.scan({columns_}, [&](const Batch& batch) {
      std::vector<Bits> truth =
          score_.has_states ? rule_bits(batch) : interpreter_.infer_all(batch.columns, batch.rows);
      return [this, &batch, truth = std::move(truth)] { add(batch, truth); };
    });
    return std::move(portrait_);
  }

 private:
  std::vector<std::string> choose_columns(const Program& program, const Trace& trace) {
    std::vector<std::string> columns = program.neuron_names();
    for (const std::string& name : program.variables()) {
      if (score_.has_states && trace.has(name)) portrait_.variables.push_back(name);
    }
    columns.insert(columns.end(), portrait_.variables.begin(), portrait_.variables.end());
    if (has_step_) columns.push_back(kStepColumn);
    return columns;
  }

  void choose_episodes() {
    std::vector<std::size_t> order;
    for (std::size_t e = 0; e < score_.episodes.size(); ++e) {
      if (score_.episodes[e].steps > 0) order.push_back(e);
    }
    if (order.empty()) {
      stretch_of_[0] = 0;
      portrait_.episodes.push_back({"the first steps"});
      return;
    }
    std::ranges::stable_sort(order, std::greater(), [&](std::size_t e) {
      const StepTally& tally = score_.episodes[e];
      return share_of(portrait_.flags_escapes ? tally.steps - tally.containing : tally.conflicting, tally.steps);
    });
    for (const auto& [rank, why] : {std::pair(std::size_t{0}, "most"), std::pair(order.size() / 2, "median"),
                                    std::pair(order.size() - 1, "fewest")}) {
      if (!stretch_of_.emplace(order[rank], portrait_.episodes.size()).second) continue;
      portrait_.episodes.push_back(
          {fmt::format("episode {} ({} {})", printable(score_.scan.episodes[order[rank]].label), why,
                       portrait_.flags_escapes ? "steps outside" : "conflicts")});
    }
  }

  [[nodiscard]] std::vector<Bits> rule_bits(const Batch& batch) const {
    const std::vector<Bits> truth = predicates_.evaluate(batch.columns, batch.rows);
    std::vector<Bits> by_rule;
    by_rule.reserve(rule_predicate_.size());
    for (const std::size_t position : rule_predicate_) by_rule.push_back(truth[position]);
    return by_rule;
  }

  [[nodiscard]] std::vector<double> state_at(const Batch& batch, std::size_t row) const {
    std::vector<double> state;
    for (std::size_t v = 0; v < portrait_.variables.size(); ++v)
      state.push_back(batch.columns[interpreter_.neurons() + v][row]);
    return state;
  }

  Portrait::Step step_at(const Batch& batch, const std::vector<Bits>& truth, std::size_t row) {
    Portrait::Step step{state_at(batch, row)};
    for (std::size_t n = 0; n < interpreter_.neurons(); ++n) step.responses.push_back(batch.columns[n][row]);
    for (const Bits& rule : truth) step.holds.push_back(rule.test(row));
    interpreter_.joint_program(batch.columns, row, step.inferred);
    if (portrait_.flags_escapes) {
      std::ranges::copy_if(step.inferred, std::back_inserter(step.flagged),
                           [&](RuleNumber rule) { return !step.holds[rule]; });
      // Rules that the state meets do not conflict.
      step.conflicts =
          !step.flagged.empty() && !score_.conflicts.empty() && judge_.decide(step.inferred) == Verdict::kUnsat;
    } else if (judge_.decide(step.inferred) == Verdict::kUnsat) {
      step.flagged = judge_.core(step.inferred);
      step.conflicts = true;
    }
    return step;
  }

  void add(const Batch& batch, const std::vector<Bits>& truth) {
    for (std::size_t n = 0; n < interpreter_.neurons(); ++n) {
      const double low = score_.neurons[n].lowest;
      const double span = score_.neurons[n].highest - low;
      for (RuleNumber r = interpreter_.first_rule(n); r < interpreter_.first_rule(n + 1); ++r) {
        truth[r].for_each([&](std::size_t row) {
          const double place = (batch.columns[n][row] - low) / span * Portrait::kHistogramBins;
          ++portrait_
                .histograms[r]
                           [place > 0 ? static_cast<std::size_t>(std::min(place, Portrait::kHistogramBins - 1.0)) : 0];
        });
      }
    }
    for (const EpisodeRun& run : batch.runs.empty() ? std::vector{EpisodeRun{0, batch.rows, 0}} : batch.runs) {
      for (std::size_t row = run.begin; row < run.end; ++row) add_step(batch, truth, row, run.episode);
    }
  }

  void look_for_examples(const Batch& batch, std::size_t row) {
    if (std::ranges::none_of(portrait_.examples, &std::vector<double>::empty)) return;
    interpreter_.joint_program(batch.columns, row, joint_);
    const auto is_inferred = [&](RuleRef ref) {
      return std::ranges::binary_search(joint_, interpreter_.first_rule(ref.neuron) + ref.rule);
    };
    for (std::size_t c = 0; c < conflicts_.size(); ++c) {
      if (portrait_.examples[c].empty() && std::ranges::all_of(conflicts_[c], is_inferred))
        portrait_.examples[c] = state_at(batch, row);
    }
  }

  void add_step(const Batch& batch, const std::vector<Bits>& truth, std::size_t row, std::size_t episode) {
    look_for_examples(batch, row);
    const double step_number = has_step_ ? batch.columns.back()[row] : 0;
    if (const auto waiting = awaiting_next_.find(episode); waiting != awaiting_next_.end()) {
      const auto [index, earlier_number] = waiting->second;
      awaiting_next_.erase(waiting);
      if (!has_step_ || step_number == earlier_number + 1) {
        Portrait::Step& earlier = portrait_.sample[index];
        std::ranges::transform(state_at(batch, row), earlier.state, std::back_inserter(earlier.motion), std::minus());
      }
    }
    if (random_.uniform() < sample_share_) {
      awaiting_next_[episode] = {portrait_.sample.size(), step_number};
      portrait_.sample.push_back(step_at(batch, truth, row));
    }
    if (const auto chosen = stretch_of_.find(episode); chosen != stretch_of_.end()) {
      std::vector<Portrait::Step>& steps = portrait_.episodes[chosen->second].steps;
      if (steps.size() < longest_stretch_) steps.push_back(step_at(batch, truth, row));
    }
  }

  std::vector<std::vector<RuleRef>> conflicts_;
  RuleSet joint_;
  const Score& score_;
  ConflictJudge& judge_;
  Interpreter interpreter_;
  Portrait portrait_;
  bool has_step_;
  std::vector<std::string> columns_;
  Predicates predicates_;
  std::vector<std::size_t> rule_predicate_;
  double sample_share_ = 1;
  std::size_t longest_stretch_ = 0;
  Random random_{0};
  std::map<std::size_t, std::size_t> stretch_of_;                        ///< by episode
  std::map<std::size_t, std::pair<std::size_t, double>> awaiting_next_;  ///< by episode: a sampled step and its number
};

}  // namespace

Portrait draw_portrait(const Program& program, const Trace& trace, const Score& score, ConflictJudge& judge,
                       std::vector<std::vector<RuleRef>> conflicts) {
  return PortraitPass(program, trace, score, judge, std::move(conflicts)).run(trace);
}

}  // namespace lpcheck
