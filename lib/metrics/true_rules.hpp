#pragma once

#include <array>
#include <cstdint>
#include <span>
#include <vector>

#include "lib/interpret/interpreter.hpp"
#include "lib/metrics/information.hpp"
#include "lib/trace/trace.hpp"

namespace lpcheck {

/// The true rule of each neuron at each step of a batch.
class TrueRules {
 public:
  /// Only with `will_count` can count() be called.
  TrueRules(const CountLayout& layout, std::size_t steps, bool will_count);

  void set(std::size_t step, std::size_t neuron, RuleNumber rule) {
    rules_[step * layout_.neurons + neuron] = rule;
    if (!marks_.empty()) marks_[step * lines_ + rule / kLineRules].of_rule[rule % kLineRules] = 1;
  }
  [[nodiscard]] RuleNumber at(std::size_t step, std::size_t neuron) const {
    return rules_[step * layout_.neurons + neuron];
  }

  /// Adds some steps to one neuron's rows of the counts. `bins` has the bin of its response at each step of the batch.
  void count(std::size_t neuron, const EpisodeRun& steps, std::span<const std::uint8_t> bins,
             std::span<double> counts) const;

 private:
  static constexpr std::size_t kLineRules = 64;
  /// A line of the cache, and the widest vector.
  struct alignas(kLineRules) Marks {
    std::array<std::uint8_t, kLineRules> of_rule;
  };

  void count_by_marks(std::size_t neuron, std::size_t begin, std::size_t end, std::span<const std::uint8_t> bins,
                      std::span<double> counts) const;

  CountLayout layout_;
  std::size_t lines_;  ///< of marks, for each step
  std::vector<RuleNumber> rules_;
  /// For each step, 1 for each true rule and 0 for the others, so that a step is counted with a few vector additions.
  /// Empty where the neurons have so many rules each that counting the true ones is quicker.
  std::vector<Marks> marks_;
};

}  // namespace lpcheck
