#include "frontends/inputs/reproduction.hpp"

#include <algorithm>
#include <cmath>
#include <limits>

#include "grammar/names.hpp"
#include "lib/support/error.hpp"
#include "lib/support/text.hpp"

namespace lpcheck {
namespace {

/// Far above float32's error and a log's rounding to five digits, and far below what other weights give.
constexpr double kReproductionTolerance = 1e-3;
/// For a neuron that is all but dead, whose responses are float32's noise.
constexpr double kResponseNoise = 1e-6;
constexpr double kNoValue = std::numeric_limits<double>::infinity();

/// A recorded column beside the network's values, one step at a time.
class ColumnComparison {
 public:
  struct Step {
    double difference = 0;
    double recorded = 0;
    double computed = 0;
    std::string place;
  };

  void add(double recorded, double computed, const Batch& batch, std::size_t row) {
    lowest_ = std::min(lowest_, recorded);
    highest_ = std::max(highest_, recorded);
    const double difference = std::isnan(computed) ? kNoValue : std::abs(recorded - computed);
    if (difference > worst_.difference) worst_ = {difference, recorded, computed, batch.where(row)};
    if (difference == 0) return;
    // The tolerance is known only at the end, so steps are kept apart by the size of their difference.
    Band& band = bands_[std::ilogb(std::min(difference, std::numeric_limits<double>::max()))];
    ++band.steps;
    if (!(computed < recorded)) band.lowest_exceeded = std::min(band.lowest_exceeded, recorded);
    if (!(computed > recorded)) band.highest_undershot = std::max(band.highest_undershot, recorded);
  }

  [[nodiscard]] const Step& worst() const { return worst_; }
  [[nodiscard]] bool matches() const { return worst_.difference <= tolerance(); }

  /// Whether the network exceeds the recorded value only where that is the column's highest, and falls short of it only
  /// where it is the lowest. Clipping keeps zero in range, which tells a saturated column from one that is just stuck.
  [[nodiscard]] bool matches_when_clipped() const {
    const Band beyond = beyond_tolerance();
    const bool is_constant = highest_ - lowest_ <= tolerance();
    const bool is_saturated =
        (highest_ > 0 && beyond.highest_undershot == -kNoValue) || (lowest_ < 0 && beyond.lowest_exceeded == kNoValue);
    return std::isfinite(worst_.difference) && (!is_constant || is_saturated) &&
           beyond.lowest_exceeded >= highest_ - tolerance() && beyond.highest_undershot <= lowest_ + tolerance();
  }
  [[nodiscard]] std::uint64_t differing_steps() const { return beyond_tolerance().steps; }

 private:
  struct Band {
    std::uint64_t steps = 0;
    double lowest_exceeded = kNoValue;
    double highest_undershot = -kNoValue;
  };

  [[nodiscard]] double tolerance() const {
    return kReproductionTolerance * std::max(std::abs(lowest_), std::abs(highest_)) + kResponseNoise;
  }

  /// It takes in the band that holds the tolerance, so it may count steps that differ by as little as half of that.
  [[nodiscard]] Band beyond_tolerance() const {
    Band all;
    for (auto band = bands_.lower_bound(std::ilogb(tolerance())); band != bands_.end(); ++band) {
      all = {all.steps + band->second.steps, std::min(all.lowest_exceeded, band->second.lowest_exceeded),
             std::max(all.highest_undershot, band->second.highest_undershot)};
    }
    return all;
  }

  double lowest_ = kNoValue;
  double highest_ = -kNoValue;
  Step worst_;
  /// By the binary exponent of the difference.
  std::map<int, Band> bands_;
};

double highest_score(const StateEvaluator::Columns& scores, std::size_t row) {
  const auto best = std::ranges::max_element(scores, {}, [&](const auto& column) { return column[row]; });
  return static_cast<double>(best - scores.begin());
}

class TraceComparison {
 public:
  TraceComparison(const StateEvaluator& evaluator, const std::vector<std::string>& states,
                  const std::vector<NamedOutput>& neurons, const Trace& trace)
      : evaluator_(evaluator), states_(states), columns_(states), extent_(states.size(), {kNoValue, -kNoValue}) {
    for (const NamedOutput& neuron : neurons) {
      (trace.has(neuron.name) ? found_.compared : found_.absent).push_back(neuron.name);
      if (trace.has(neuron.name)) add_column(neuron.name, neuron.position);
    }
    const std::vector<std::string> actions = numbered_names("a", evaluator.action_width());
    for (std::size_t a = 0; a < actions.size(); ++a) {
      if (!trace.has(actions[a]) || std::ranges::count(columns_, actions[a]) > 0) continue;
      found_.actions.compared.push_back(actions[a]);
      add_column(actions[a], a);
    }
    may_be_choice_ = actions.size() > 1 && found_.actions.compared == std::vector{actions.front()};
  }

  Reproduction run(const Trace& trace, const Binding& binding) && {
    std::map<std::size_t, std::vector<double>> memories;
    const ScanSummary scan = trace.scan({columns_}, [&](const Batch& batch) -> std::function<void()> {
      if (evaluator_.is_recurrent() && !comparisons_.empty())
        return [&] { add(batch, evaluator_.follow(batch, memories)); };
      return
          [&, outputs = comparisons_.empty() ? StateEvaluator::Outputs()
                                             : evaluator_.evaluate(batch.columns, batch.rows)] { add(batch, outputs); };
    });
    found_.steps = scan.steps;
    for (std::size_t n = 0; n < found_.compared.size(); ++n) require_match(n, binding);
    for (std::size_t a = 0; a < found_.actions.compared.size(); ++a) judge_action(a);
    for (std::size_t s = 0; s < states_.size(); ++s) {
      found_.extent.intersect(
          states_[s], {Bound{Rational::of_decimal(extent_[s].first)}, Bound{Rational::of_decimal(extent_[s].second)}});
    }
    return std::move(found_);
  }

 private:
  void add_column(const std::string& name, std::size_t position) {
    columns_.push_back(name);
    positions_.push_back(position);
    comparisons_.emplace_back();
  }

  void add(const Batch& batch, const StateEvaluator::Outputs& outputs) {
    for (std::size_t s = 0; s < states_.size(); ++s) {
      const auto [low, high] = std::ranges::minmax(std::span(batch.columns[s]).first(batch.rows));
      extent_[s] = {std::min(extent_[s].first, low), std::max(extent_[s].second, high)};
    }
    for (std::size_t c = 0; c < comparisons_.size(); ++c) {
      const std::vector<double>& recorded = batch.columns[states_.size() + c];
      const std::vector<double>& computed =
          (c < found_.compared.size() ? outputs.responses : outputs.actions)[positions_[c]];
      for (std::size_t row = 0; row < batch.rows; ++row) comparisons_[c].add(recorded[row], computed[row], batch, row);
    }
    for (std::size_t row = 0; may_be_choice_ && row < batch.rows; ++row) {
      const double recorded = batch.columns.back()[row];
      may_be_choice_ =
          recorded == std::floor(recorded) && recorded >= 0 && recorded < static_cast<double>(outputs.actions.size());
      choice_.add(recorded, highest_score(outputs.actions, row), batch, row);
    }
  }

  void require_match(std::size_t neuron, const Binding& binding) const {
    if (comparisons_[neuron].matches()) return;
    const ColumnComparison::Step& worst = comparisons_[neuron].worst();
    std::vector<std::string> sources;
    for (const Binding::Input& input : binding.inputs) sources.push_back(abridge(input.fed_by));
    refuse(
        "{}: the network does not reproduce the trace: {} is {:.6g} there, but {} gives {:.6g}, so nothing was proved. "
        "Check the weights, the layer ({}), the inputs ({}), and that any normaliser is part of the export",
        worst.place, print_name(found_.compared[neuron]), worst.recorded, binding.policy, worst.computed,
        quote(binding.layer), join(sources, "; "));
  }

  void judge_action(std::size_t action) {
    ActionComparison& actions = found_.actions;
    ColumnComparison& values = comparisons_[found_.compared.size() + action];
    if (values.matches()) return;
    actions.as_choice = may_be_choice_;
    ColumnComparison& compared = may_be_choice_ ? choice_ : values;
    if (compared.matches()) return;
    if (!may_be_choice_ && compared.matches_when_clipped()) return actions.clipped.push_back(actions.compared[action]);
    const ColumnComparison::Step& worst = compared.worst();
    actions.mismatches.push_back(
        {actions.compared[action], compared.differing_steps(), worst.place, worst.recorded, worst.computed});
  }

  const StateEvaluator& evaluator_;
  const std::vector<std::string>& states_;
  /// The states, then the compared neurons, then the compared actions.
  std::vector<std::string> columns_;
  /// For each compared column: its position among the responses or the actions, and its comparison.
  std::vector<std::size_t> positions_;
  std::vector<ColumnComparison> comparisons_;
  /// A trace's only action may be the choice among the network's scores.
  bool may_be_choice_ = false;
  ColumnComparison choice_;
  std::vector<std::pair<double, double>> extent_;
  Reproduction found_;
};

}  // namespace

Reproduction compare_with_trace(const StateEvaluator& evaluator, const Binding& binding,
                                const std::vector<std::string>& states, const std::vector<NamedOutput>& neurons,
                                const Trace& trace) {
  return TraceComparison(evaluator, states, neurons, trace).run(trace, binding);
}

std::string describe(const ActionComparison::Mismatch& mismatch, const Binding& binding) {
  return fmt::format(
      "{}: the recorded action does not match the network's: {} is {:.6g} there, but {} gives {:.6g}; they differ at "
      "{}. "
      "Check the output ({}, see --action), its scale (--action-scale), and whether the trace has exploration noise",
      mismatch.place, mismatch.action, mismatch.recorded, binding.policy, mismatch.computed,
      counted(mismatch.steps, "step"), quote(binding.action));
}

}  // namespace lpcheck
