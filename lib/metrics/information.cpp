#include "lib/metrics/information.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

namespace lpcheck {
namespace {

constexpr double kTiedInformation = 1e-12;

double n_log_n(double n) { return n > 0 ? n * std::log(n) : 0; }

/// `steps` times the entropy, in nats, of an event that happens at `count` of them.
double scaled_entropy(double count, double steps) { return n_log_n(steps) - n_log_n(count) - n_log_n(steps - count); }

/// The lowest index whose value is tied with the greatest.
template <typename Value>
std::size_t first_greatest(std::size_t count, const Value& value) {
  double greatest = 0;
  for (std::size_t i = 0; i < count; ++i) greatest = std::max(greatest, value(i));
  std::size_t index = 0;
  while (value(index) < greatest - kTiedInformation) ++index;
  return index;
}

/// Mutual information with the factors: the rules that are true at some steps and not at others.
class Information {
 public:
  Information(const CountLayout& layout, std::span<const double> counts) : layout_(layout), counts_(counts) {
    for (std::size_t r = 0; r < layout.first_neurons_rules; ++r) steps_ += support(r);
    for (std::size_t r = 0; r < layout.rules; ++r) {
      if (support(r) > 0 && support(r) < steps_) factors_.push_back(r);
    }
  }

  [[nodiscard]] const std::vector<std::size_t>& factors() const { return factors_; }
  [[nodiscard]] double entropy(std::size_t factor) const {
    return scaled_entropy(support(factors_[factor]), steps_) / steps_;
  }

  [[nodiscard]] std::vector<double> with_response(std::size_t neuron) const {
    std::vector<double> remaining(factors_.size());
    for (std::size_t bin = 0; bin < kResponseBins; ++bin) {
      const double* row = &counts_[layout_.bin_row(neuron, bin)];
      const double in_bin = std::accumulate(row, row + layout_.first_neurons_rules, 0.0);
      const double whole = n_log_n(in_bin);
      for (std::size_t k = 0; k < factors_.size(); ++k) {
        remaining[k] += whole - n_log_n(row[factors_[k]]) - n_log_n(in_bin - row[factors_[k]]);
      }
    }
    for (std::size_t k = 0; k < factors_.size(); ++k) remaining[k] = std::max(0.0, entropy(k) - remaining[k] / steps_);
    return remaining;
  }

  [[nodiscard]] double between(std::size_t given, std::size_t factor) const {
    const double when_given = support(factors_[given]);
    const double both = counts_[layout_.rule_row(factors_[given]) + factors_[factor]];
    const double remaining =
        scaled_entropy(both, when_given) + scaled_entropy(support(factors_[factor]) - both, steps_ - when_given);
    return std::max(0.0, entropy(factor) - remaining / steps_);
  }

 private:
  [[nodiscard]] double support(std::size_t rule) const { return counts_[layout_.rule_row(rule) + rule]; }

  CountLayout layout_;
  std::span<const double> counts_;
  double steps_ = 0;
  std::vector<std::size_t> factors_;
};

}  // namespace

Disentanglement disentanglement_of(const CountLayout& layout, std::span<const double> counts) {
  Disentanglement result;
  result.gaps.resize(layout.rules);
  result.modularities.resize(layout.neurons);
  const Information information(layout, counts);
  const std::size_t factors = information.factors().size();
  if (layout.neurons < 2 || factors < 2) return result;

  std::vector<std::vector<double>> mutual;
  std::vector<std::vector<double>> calibrated;
  double modularity = 0;
  for (std::size_t n = 0; n < layout.neurons; ++n) {
    const std::vector<double>& own = mutual.emplace_back(information.with_response(n));
    std::vector<double>& beyond_best = calibrated.emplace_back(factors);
    const std::size_t best = first_greatest(factors, [&](std::size_t k) { return own[k]; });
    double squares = 0;
    for (std::size_t k = 0; k < factors; ++k) {
      beyond_best[k] = std::max(0.0, own[k] - information.between(best, k));
      if (k != best) squares += beyond_best[k] * beyond_best[k];
    }
    const double score =
        own[best] > kTiedInformation ? 1 - squares / (static_cast<double>(factors - 1) * own[best] * own[best]) : 0;
    result.modularities[n] = score;
    modularity += score;
  }
  double mig = 0;
  for (std::size_t k = 0; k < factors; ++k) {
    const std::size_t top = first_greatest(layout.neurons, [&](std::size_t n) { return mutual[n][k]; });
    double rival = 0;
    for (std::size_t n = 0; n < layout.neurons; ++n) {
      if (n != top) rival = std::max(rival, calibrated[n][k]);
    }
    const double gap = (mutual[top][k] - rival) / information.entropy(k);
    result.gaps[information.factors()[k]] = gap;
    mig += gap;
  }
  result.mig = mig / static_cast<double>(factors);
  result.modularity = modularity / static_cast<double>(layout.neurons);
  return result;
}

}  // namespace lpcheck
