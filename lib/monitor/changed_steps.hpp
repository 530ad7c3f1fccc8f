#pragma once

#include <algorithm>
#include <span>
#include <vector>

#include "lib/monitor/harm.hpp"
#include "lib/support/row_sample.hpp"

namespace lpcheck {

/// What the steps of a log's changes were like, in constant memory. A change is known only some time after it began, so
/// the latest steps are kept until then.
class ChangedSteps {
 public:
  /// `age` is 0 without an alarm, and otherwise the steps since the change began, this one included.
  void add(std::span<const double> state, double reward, std::uint64_t age) {
    Step& step = latest_[steps_++ % kKept];
    step.state.assign(state.begin(), state.end());
    step.reward = reward;
    if (std::vector<double>* row = all_.offer()) *row = step.state;
    if (age == 0) return;
    for (taken_ = std::max(taken_, steps_ - std::min({age, kKept, steps_})); taken_ < steps_; ++taken_) {
      const Step& changed = latest_[taken_ % kKept];
      rewards_.add(changed.reward);
      if (std::vector<double>* row = changed_.offer()) *row = changed.state;
    }
  }

  [[nodiscard]] const RewardTally& rewards() const { return rewards_; }
  /// A sample with a column for each state: of the changed steps or, if there were none, of all.
  [[nodiscard]] std::vector<std::vector<double>> states() const {
    const std::vector<std::vector<double>>& rows = (rewards_.steps > 0 ? changed_ : all_).rows();
    std::vector<std::vector<double>> columns;
    for (std::size_t s = 0; !rows.empty() && s < rows.front().size(); ++s) columns.push_back(column_of_rows(rows, s));
    return columns;
  }

 private:
  static constexpr std::uint64_t kKept = 1024;

  struct Step {
    std::vector<double> state;
    double reward = 0;
  };

  std::vector<Step> latest_ = std::vector<Step>(kKept);
  std::uint64_t steps_ = 0;
  /// The steps before this one are either counted as changed or passed over.
  std::uint64_t taken_ = 0;
  RewardTally rewards_;
  RowSample changed_{kKept};
  RowSample all_{kKept};
};

}  // namespace lpcheck
