#include "lib/model/reproduction.hpp"

#include <algorithm>
#include <cmath>
#include <limits>
#include <map>
#include <numeric>

#include "lib/model/runner.hpp"
#include "lib/support/row_sample.hpp"
#include "lib/support/spacing.hpp"

namespace lpcheck {
namespace {

/// Far above float32's error and a log's rounding to five digits, and far below what other weights give.
constexpr double kResponseTolerance = 1e-3;
/// Actions come from the robot's own logger, which may round them and the states to three digits, or from float16.
constexpr double kActionTolerance = 1e-2;
/// For a neuron that is all but dead, whose responses are float32's noise.
constexpr double kResponseNoise = 1e-6;
constexpr double kNoValue = std::numeric_limits<double>::infinity();

/// A sample has all of so many first steps, and so many rows of each later batch.
constexpr std::uint64_t kStepsAllCompared = 4096;
constexpr std::size_t kRowsOfLaterBatch = 32;
/// The steps at which states are exchanged, and the most evaluations that this may take.
constexpr std::size_t kStepsForExchanges = 256;
constexpr std::size_t kMostExchanges = 400'000;

/// A recorded column beside the network's values, one step at a time.
class ColumnComparison {
 public:
  /// The tolerance is a share of the column's largest value.
  explicit ColumnComparison(double tolerance) : share_(tolerance) {}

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

    const bool is_saturated =
        (highest_ > 0 && beyond.highest_undershot == -kNoValue) || (lowest_ < 0 && beyond.lowest_exceeded == kNoValue);
    return std::isfinite(worst_.difference) && (varies() || is_saturated) &&
           beyond.lowest_exceeded >= highest_ - tolerance() && beyond.highest_undershot <= lowest_ + tolerance();
  }
  [[nodiscard]] bool varies() const { return highest_ - lowest_ > tolerance(); }
  /// Whether the log could not have had both values, given how closely it is reproduced.
  [[nodiscard]] bool tells_apart(double one, double other) const {
    constexpr double kMargin = 4;
    if (matches()) return !(std::abs(one - other) <= kMargin * worst_.difference + kResponseNoise);
    return !(std::abs(std::clamp(one, lowest_, highest_) - std::clamp(other, lowest_, highest_)) <= tolerance());
  }
  [[nodiscard]] std::uint64_t differing_steps() const { return beyond_tolerance().steps; }

 private:
  struct Band {
    std::uint64_t steps = 0;
    double lowest_exceeded = kNoValue;
    double highest_undershot = -kNoValue;
  };

  [[nodiscard]] double tolerance() const {
    return share_ * std::max(std::abs(lowest_), std::abs(highest_)) + kResponseNoise;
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

  double share_;
  double lowest_ = kNoValue;
  double highest_ = -kNoValue;
  Step worst_;
  /// By the binary exponent of the difference.
  std::map<int, Band> bands_;
};

double highest_score(std::span<const std::vector<double>> scores, std::size_t row) {
  const auto best = std::ranges::max_element(scores, {}, [&](const auto& column) { return column[row]; });
  return static_cast<double>(best - scores.begin());
}

/// The compared responses, and then all the actions.
std::vector<Slot> compared_slots(const PolicyGraph& network, const RecordedOutputs& outputs) {
  std::vector<Slot> slots;
  for (const NamedOutput& response : outputs.responses) slots.push_back(network.responses[response.position]);
  slots.insert(slots.end(), network.actions.begin(), network.actions.end());
  return slots;
}

using StatePair = std::pair<std::size_t, std::size_t>;

/// All of them, or for very many states, as many of those nearest to each other as half the budget allows.
std::vector<StatePair> pairs_to_exchange(std::size_t states) {
  std::vector<StatePair> pairs;
  for (std::size_t apart = 1; apart < states && pairs.size() + states <= kMostExchanges / 2; ++apart) {
    for (std::size_t first = 0; first + apart < states; ++first) pairs.emplace_back(first, first + apart);
  }
  return pairs;
}

}  // namespace

class LogComparison::Pass {
 public:
  Pass(const BoundPolicy& policy, RecordedOutputs outputs, Effort effort, const Trace& trace,
       std::vector<std::string>& columns)
      : states_(policy.states),
        outputs_(std::move(outputs)),
        network_(policy.graph_over(states_)),
        runner_(network_.graph, compared_slots(network_, outputs_)),
        run_(runner_, trace, states_, columns),
        state_columns_(place_columns(states_, columns)),
        is_sampled_(effort == Effort::kSample && !policy.is_recurrent()),
        may_be_choice_(network_.actions.size() > 1 && outputs_.actions.size() == 1 &&
                       outputs_.actions.front().position == 0) {
    std::vector<std::string> names;
    for (const NamedOutput& response : outputs_.responses) {
      names.push_back(response.column);
      computed_.push_back(computed_.size());
      comparisons_.emplace_back(kResponseTolerance);
    }
    for (const NamedOutput& action : outputs_.actions) {
      names.push_back(action.column);
      computed_.push_back(outputs_.responses.size() + action.position);
      comparisons_.emplace_back(policy.makes_choices() ? 0 : kActionTolerance);
    }
    recorded_ = place_columns(names, columns);
  }

  std::function<void()> visit(const Batch& batch) {
    if (!is_sampled_ || batch.first_step < kStepsAllCompared) {
      return run_.visit(batch, [this, &batch](const Columns& outputs) {
        return [this, &batch, &outputs] { add(batch, evenly_spaced(batch.rows, batch.rows), outputs); };
      });
    }
    const std::vector<std::size_t> rows = evenly_spaced(batch.rows, kRowsOfLaterBatch);
    Columns states(states_.size());
    for (std::size_t s = 0; s < states.size(); ++s) {
      for (const std::size_t row : rows) states[s].push_back(batch.columns[state_columns_[s]][row]);
    }
    return [this, &batch, rows, outputs = runner_.at(states, rows.size())] { add(batch, rows, outputs); };
  }

  [[nodiscard]] Reproduction result() const {
    Reproduction found{.steps = sample_.offered(), .compared = outputs_, .as_choice = is_choice()};
    found.actions_vary = !outputs_.actions.empty();
    for (std::size_t c = 0; c < comparisons_.size(); ++c) {
      const bool is_response = c < outputs_.responses.size();
      const NamedOutput& output = is_response ? outputs_.responses[c] : outputs_.actions[c - outputs_.responses.size()];
      const ColumnComparison& compared = !is_response && found.as_choice ? choice_ : comparisons_[c];
      if (is_response) found.responses_vary = found.responses_vary || compared.varies();
      if (!is_response) found.actions_vary = found.actions_vary && compared.varies();
      if (compared.matches()) continue;
      if (!is_response && !found.as_choice && compared.matches_when_clipped()) {
        found.clipped.push_back(output.name);
        continue;
      }
      const ColumnComparison::Step& worst = compared.worst();
      (is_response ? found.responses_differing : found.actions_differing)
          .push_back({output, compared.differing_steps(), worst.place, worst.recorded, worst.computed});
    }
    return found;
  }

  [[nodiscard]] std::optional<std::pair<std::string, std::string>> interchangeable_states() const {
    std::vector<StatePair> pairs = pairs_to_exchange(states_.size());
    std::size_t evaluations = 0;
    for (const std::vector<double>& state : sample_.rows()) {
      if (pairs.empty() || evaluations > kMostExchanges) break;
      evaluations += pairs.size();
      pairs = still_alike(pairs, state);
    }
    if (pairs.empty()) return std::nullopt;
    return std::pair(states_[pairs.front().first], states_[pairs.front().second]);
  }

 private:
  [[nodiscard]] bool is_choice() const { return may_be_choice_ && !comparisons_.back().matches(); }
  [[nodiscard]] std::span<const std::vector<double>> scores_in(const Columns& outputs) const {
    return std::span(outputs).subspan(outputs_.responses.size());
  }

  void add(const Batch& batch, const std::vector<std::size_t>& rows, const Columns& outputs) {
    for (std::size_t c = 0; c < comparisons_.size(); ++c) {
      for (std::size_t i = 0; i < rows.size(); ++i)
        comparisons_[c].add(batch.columns[recorded_[c]][rows[i]], outputs[computed_[c]][i], batch, rows[i]);
    }
    for (std::size_t i = 0; may_be_choice_ && i < rows.size(); ++i) {
      const double recorded = batch.columns[recorded_.back()][rows[i]];
      may_be_choice_ =
          recorded == std::floor(recorded) && recorded >= 0 && recorded < static_cast<double>(network_.actions.size());
      choice_.add(recorded, highest_score(scores_in(outputs), i), batch, rows[i]);
    }
    for (const std::size_t row : rows) {
      std::vector<double>* kept = sample_.offer();
      for (std::size_t s = 0; kept != nullptr && s < states_.size(); ++s)
        kept->push_back(batch.columns[state_columns_[s]][row]);
    }
  }

  /// The pairs whose exchange at this state changes nothing that the log would show.
  [[nodiscard]] std::vector<StatePair> still_alike(std::span<const StatePair> pairs,
                                                   const std::vector<double>& state) const {
    constexpr std::size_t kPairsAtOnce = 1023;
    std::vector<StatePair> alike;
    for (std::size_t first = 0; first < pairs.size(); first += kPairsAtOnce) {
      const std::span<const StatePair> some = pairs.subspan(first, std::min(kPairsAtOnce, pairs.size() - first));
      // The last row is the state as it is.
      Columns states;
      for (const double value : state) states.emplace_back(some.size() + 1, value);
      for (std::size_t p = 0; p < some.size(); ++p) std::swap(states[some[p].first][p], states[some[p].second][p]);
      const Columns outputs = runner_.at(states, some.size() + 1);
      for (std::size_t p = 0; p < some.size(); ++p) {
        if (!differ(outputs, p, some.size())) alike.push_back(some[p]);
      }
    }
    return alike;
  }

  [[nodiscard]] bool differ(const Columns& outputs, std::size_t row, std::size_t other) const {
    if (is_choice() && highest_score(scores_in(outputs), row) != highest_score(scores_in(outputs), other)) return true;
    for (std::size_t c = 0; c < (is_choice() ? outputs_.responses.size() : comparisons_.size()); ++c) {
      if (comparisons_[c].tells_apart(outputs[computed_[c]][row], outputs[computed_[c]][other])) return true;
    }
    return false;
  }

  std::vector<std::string> states_;
  RecordedOutputs outputs_;
  PolicyGraph network_;
  Runner runner_;
  TraceRun run_;
  std::vector<std::size_t> state_columns_;
  bool is_sampled_;
  /// For each compared column, the responses first: its place in a batch and among the outputs, and its comparison.
  std::vector<std::size_t> recorded_;
  std::vector<std::size_t> computed_;
  std::vector<ColumnComparison> comparisons_;
  /// A log's only action may be the choice among the network's scores.
  bool may_be_choice_;
  ColumnComparison choice_{0};
  RowSample sample_{kStepsForExchanges};
};

LogComparison::LogComparison(const BoundPolicy& policy, RecordedOutputs outputs, Effort effort, const Trace& trace,
                             std::vector<std::string>& columns)
    : pass_(std::make_unique<Pass>(policy, std::move(outputs), effort, trace, columns)) {}

LogComparison::~LogComparison() = default;

std::function<void()> LogComparison::visit(const Batch& batch) { return pass_->visit(batch); }

Reproduction LogComparison::result() const { return pass_->result(); }

std::optional<std::pair<std::string, std::string>> LogComparison::interchangeable_states() const {
  return pass_->interchangeable_states();
}

}  // namespace lpcheck
