#include "lib/metrics/true_rules.hpp"

#include <algorithm>

#include "lib/support/simd.hpp"

namespace lpcheck {
namespace {

/// As many as a byte can count.
constexpr std::size_t kMostStepsAtOnce = 255;

}  // namespace

TrueRules::TrueRules(const CountLayout& layout, std::size_t steps, bool will_count)
    : layout_(layout),
      lines_((layout.rules + kLineRules - 1) / kLineRules),
      rules_(steps * layout.neurons),
      marks_(will_count && layout.rules <= 12 * layout.neurons ? steps * lines_ : 0) {}

void TrueRules::count(std::size_t neuron, const EpisodeRun& steps, std::span<const std::uint8_t> bins,
                      std::span<double> counts) const {
  // For fewer, adding the bytes to the counts would take longer than counting directly.
  constexpr std::size_t kFewestStepsAtOnce = 64;
  std::size_t step = steps.begin;
  for (; !marks_.empty() && step + kFewestStepsAtOnce <= steps.end; step += kMostStepsAtOnce)
    count_by_marks(neuron, step, std::min(step + kMostStepsAtOnce, steps.end), bins, counts);
  for (; step < steps.end; ++step) {
    double* by_bin = &counts[layout_.bin_row(neuron, bins[step])];
    double* by_rule = &counts[layout_.rule_row(at(step, neuron))];
    for (const RuleNumber rule : std::span(rules_).subspan(step * layout_.neurons, layout_.neurons)) {
      ++by_bin[rule];
      ++by_rule[rule];
    }
  }
}

void TrueRules::count_by_marks(std::size_t neuron, std::size_t begin, std::size_t end,
                               std::span<const std::uint8_t> bins, std::span<double> counts) const {
  RuleNumber first_rule = kNoRule;
  RuleNumber last_rule = 0;
  for (std::size_t step = begin; step < end; ++step) {
    first_rule = std::min(first_rule, at(step, neuron));
    last_rule = std::max(last_rule, at(step, neuron));
  }
  // A row for each bin, and then one for each of those rules.
  const std::size_t rows = kResponseBins + last_rule - first_rule + 1;
  std::vector<Marks> sums(rows * lines_);
  with_widest_vectors([=, this, all = sums.data(), marks = marks_.data(), lines = lines_, layout = layout_] {
    // Copied whole, a line would go through the stack in pieces that AVX2 must wait for.
    const auto add = [](const Marks& added, Marks& sum) {
      using Half [[gnu::vector_size(kLineRules / 2), gnu::may_alias]] = std::uint8_t;
      for (const std::size_t first : {std::size_t{0}, kLineRules / 2})
        *reinterpret_cast<Half*>(&sum.of_rule[first]) += *reinterpret_cast<const Half*>(&added.of_rule[first]);
    };
    for (std::size_t step = begin; step < end; ++step) {
      Marks* by_bin = all + bins[step] * lines;
      Marks* by_rule = all + (kResponseBins + at(step, neuron) - first_rule) * lines;
      for (std::size_t line = 0; line < lines; ++line) {
        add(marks[step * lines + line], by_bin[line]);
        add(marks[step * lines + line], by_rule[line]);
      }
    }
    for (std::size_t row = 0; row < rows; ++row) {
      double* totals = &counts[row < kResponseBins ? layout.bin_row(neuron, row)
                                                   : layout.rule_row(first_rule + row - kResponseBins)];
      for (std::size_t first = 0; first < layout.rules; first += kLineRules) {
        const Marks sum = all[row * lines + first / kLineRules];
        for (std::size_t r = 0; r < std::min(kLineRules, layout.rules - first); ++r)
          totals[first + r] += static_cast<std::int32_t>(sum.of_rule[r]);
      }
    }
  });
}

}  // namespace lpcheck
