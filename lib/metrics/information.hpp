#pragma once

#include <optional>
#include <span>
#include <vector>

namespace lpcheck {

/// Responses go into this many equal-width bins over their own range.
inline constexpr std::size_t kResponseBins = 20;

/// The layout of the counts behind MIG and modularity: a row for each response bin of each neuron, then a row for
/// each rule; in each row, the steps at which each rule is the true one.
struct CountLayout {
  std::size_t neurons = 0;
  std::size_t rules = 0;
  /// The rules of the first neuron. One of them is true at every step, so they add up to a row's steps.
  std::size_t first_neurons_rules = 0;

  [[nodiscard]] std::size_t bin_row(std::size_t neuron, std::size_t bin) const {
    return (neuron * kResponseBins + bin) * rules;
  }
  [[nodiscard]] std::size_t rule_row(std::size_t rule) const { return (neurons * kResponseBins + rule) * rules; }
  [[nodiscard]] std::size_t size() const { return rule_row(rules); }
};

struct Disentanglement {
  std::optional<double> mig;
  std::optional<double> modularity;
  /// By rule: its term of MIG, unless it is constant on the trace.
  std::vector<std::optional<double>> gaps;
  /// By neuron: its term of modularity.
  std::vector<std::optional<double>> modularities;
};

/// Both measures are undefined with fewer than two neurons or two factors. docs/measures.md has the formulas.
Disentanglement disentanglement_of(const CountLayout& layout, std::span<const double> counts);

}  // namespace lpcheck
