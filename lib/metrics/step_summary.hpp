#pragma once

#include <optional>
#include <string>
#include <vector>

#include "lib/logic/formula.hpp"
#include "lib/metrics/bootstrap.hpp"
#include "lib/support/spacing.hpp"
#include "lib/trace/bits.hpp"
#include "lib/trace/trace.hpp"

namespace lpcheck {

/// Which of a trace's states some steps have, in a form that can be read at any width.
struct StepSummary {
  std::vector<std::string> states;
  /// By state, over all those steps.
  std::vector<Range> ranges;
  /// The one nearest to their mean, and its place.
  std::vector<double> example;
  std::string example_place;
  /// At most four bounds, chosen greedily for their F1 score.
  Formula box;
  /// The share of the steps in the box that are among them, and the share of them that are in the box.
  double precision = 0;
  double recall = 0;
};

/// Gathers a summary in a pass over a trace. Of a long one, the box and the example are of evenly spaced steps.
class StepSummariser {
 public:
  /// `first_column` is where the states start in a batch.
  StepSummariser(std::vector<std::string> states, std::size_t first_column);

  void add(const Batch& batch, const Bits& chosen);
  /// Nothing if no step was chosen, or without states.
  [[nodiscard]] std::optional<StepSummary> finish() const;

 private:
  struct Kept {
    std::vector<double> state;
    std::string place;
  };
  using Sample = ThinnedStream<Kept>;

  void choose_box(StepSummary& summary) const;

  std::vector<std::string> states_;
  std::size_t first_column_;
  std::vector<Range> ranges_;
  Sample chosen_;
  Sample others_;
};

}  // namespace lpcheck
