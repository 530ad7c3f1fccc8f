#include "lib/train/exploration.hpp"

#include <algorithm>
#include <cmath>

namespace lpcheck {
namespace {

double log_sum_exp(std::span<const double> scores) {
  const double top = std::ranges::max(scores);
  double sum = 0;
  for (const double score : scores) sum += std::exp(score - top);
  return top + std::log(sum);
}

}  // namespace

Exploration::Exploration(std::span<const double> log_deviations)
    : log_deviations_(log_deviations.begin(), log_deviations.end()) {
  for (const double value : log_deviations) deviations_.push_back(std::exp(value));
}

std::vector<double> Exploration::draw(std::span<const double> outputs, Random& random) const {
  std::vector<double> action(outputs.size());
  for (std::size_t i = 0; i < deviations_.size(); ++i) action[i] = outputs[i] + deviations_[i] * random.normal();
  if (!deviations_.empty()) return action;
  const double total = log_sum_exp(outputs);
  std::size_t choice = 0;
  for (double left = random.uniform(); choice + 1 < outputs.size() && (left -= std::exp(outputs[choice] - total)) >= 0;)
    ++choice;
  action[0] = static_cast<double>(choice);
  return action;
}

double Exploration::log_probability(std::span<const double> outputs, std::span<const double> action,
                                    const Slopes* slopes) const {
  if (deviations_.empty()) {
    const auto choice = static_cast<std::size_t>(action[0]);
    const double total = log_sum_exp(outputs);
    for (std::size_t i = 0; slopes != nullptr && i < outputs.size(); ++i) {
      slopes->outputs[i] += slopes->factor * ((i == choice ? 1 : 0) - std::exp(outputs[i] - total));
    }
    return outputs[choice] - total;
  }
  double sum = 0;
  for (std::size_t i = 0; i < outputs.size(); ++i) {
    const double distance = (action[i] - outputs[i]) / deviations_[i];
    sum -= distance * distance / 2 + log_deviations_[i];
    if (slopes == nullptr) continue;
    slopes->outputs[i] += slopes->factor * distance / deviations_[i];
    slopes->log_deviations[i] += slopes->factor * (distance * distance - 1);
  }
  return sum;
}

double Exploration::divergence(std::span<const double> outputs, const Exploration& earlier,
                               std::span<const double> earlier_outputs, const Slopes& slopes) const {
  double sum = 0;
  for (std::size_t i = 0; i < outputs.size(); ++i) {
    if (deviations_.empty()) {
      const double before = earlier_outputs[i] - log_sum_exp(earlier_outputs);
      const double now = outputs[i] - log_sum_exp(outputs);
      sum += std::exp(before) * (before - now);
      slopes.outputs[i] += slopes.factor * (std::exp(now) - std::exp(before));
      continue;
    }
    const double shift = (outputs[i] - earlier_outputs[i]) / deviations_[i];
    const double spread = std::pow(earlier.deviations_[i] / deviations_[i], 2) + shift * shift;
    sum += log_deviations_[i] - earlier.log_deviations_[i] + (spread - 1) / 2;
    slopes.outputs[i] += slopes.factor * shift / deviations_[i];
    slopes.log_deviations[i] += slopes.factor * (1 - spread);
  }
  return sum;
}

}  // namespace lpcheck
