// The limits rest on how healthy steps score that the distance has not seen. Holding out half of the log would halve
// what is known of the tail, so the log is cut into five consecutive parts, and each is scored by the other four.
#include <algorithm>
#include <cmath>

#include "lib/interpret/conformal.hpp"
#include "lib/monitor/reference.hpp"
#include "lib/support/parallel.hpp"
#include "lib/support/spacing.hpp"
#include "lib/support/statistics.hpp"

namespace lpcheck {
namespace {

constexpr std::size_t kFolds = 5;
constexpr std::size_t kRowsAtOnce = 256;

using RowsByEpisode = std::vector<std::vector<std::size_t>>;

/// One step of a dataset at a time.
struct StepValues {
  explicit StepValues(const Dataset& all) : data(all), responses(all.responses.size()), state(all.states.size()) {}

  void read(std::size_t row) {
    for (std::size_t n = 0; n < responses.size(); ++n) responses[n] = data.responses[n][row];
    for (std::size_t s = 0; s < state.size(); ++s) state[s] = data.states[s][row];
  }

  const Dataset& data;
  std::vector<double> responses;
  std::vector<double> state;
};

/// Up to `most` of the rows, one at random from each stretch, since even spacing could fall in step with a gait.
std::vector<std::size_t> sampled_rows(std::size_t count, std::size_t most) {
  std::vector<std::size_t> rows = evenly_spaced(count, most);
  Random random(0);
  for (std::size_t& row : rows) row += random.below(count / rows.size());
  return rows;
}

void fit_centres_and_scales(const Dataset& data, Covariance& covariance) {
  // A neuron that was seldom or never active may well be so later, and must not outweigh all the others then.
  constexpr double kLeastShareOfLayer = 0.1;
  // For a value that was constant, or as good as constant in float32.
  constexpr double kLeastShareOfSize = 1e-4;
  const auto add = [&](const Moments& moments) {
    const double size = moments.variance > 0 ? std::abs(moments.mean) : std::max(std::abs(moments.mean), 1.0);
    covariance.centres.push_back(moments.mean);
    covariance.scales.push_back(std::max(moments.deviation(), kLeastShareOfSize * size));
  };
  for (const std::size_t n : covariance.neurons) add(Moments::of(data.responses[n]));
  const double usual = std::sqrt(Moments::of(covariance.scales, [](double scale) { return scale * scale; }).mean);
  for (double& scale : covariance.scales) scale = std::max(scale, kLeastShareOfLayer * usual);
  for (const std::size_t s : covariance.states)
    add(Moments::of(data.states[s], [](float value) { return 1.0 * value; }));
}

/// The means of the products of the scaled columns, as a lower triangle.
std::vector<double> mean_products(const Dataset& data, const Covariance& covariance,
                                  std::span<const std::size_t> rows) {
  constexpr std::size_t kMostRows = 8192;
  const std::vector<std::size_t> sample = sampled_rows(rows.size(), kMostRows);
  const std::size_t neurons = covariance.neurons.size();
  std::vector<double> products(triangle_start(covariance.columns()));
  std::vector<double> scaled(covariance.columns());
  for (const std::size_t position : sample) {
    const std::size_t row = rows[position];
    for (std::size_t i = 0; i < scaled.size(); ++i) {
      const double value =
          i < neurons ? data.responses[covariance.neurons[i]][row] : data.states[covariance.states[i - neurons]][row];
      const double own = scaled[i] = (value - covariance.centres[i]) / covariance.scales[i];
      double* sums = &products[triangle_start(i)];
      for (std::size_t j = 0; j <= i; ++j) sums[j] += own * scaled[j];
    }
  }
  for (double& product : products) product /= static_cast<double>(sample.size());
  return products;
}

/// Over all the folds, or all but one.
std::vector<double> pooled(const std::array<std::vector<double>, kFolds>& folds, std::optional<std::size_t> left_out) {
  std::vector<double> mean(folds.front().size());
  for (std::size_t f = 0; f < kFolds; ++f) {
    for (std::size_t i = 0; f != left_out && i < mean.size(); ++i)
      mean[i] += folds[f][i] / static_cast<double>(left_out ? kFolds - 1 : kFolds);
  }
  return mean;
}

/// Of the steps in order.
struct HeldOutSteps {
  std::vector<double> squares;
  std::vector<double> fingerprints;
};

/// Runs the test without limits.
Reference::Scores fit_scores(const HeldOutSteps& steps) {
  constexpr double kLeast = 1e-6;
  Reference::Scores scores{.floor = std::max(Moments::of(steps.squares).mean, kLeast)};
  const Moments logarithms = Moments::of(steps.squares, [&](double square) { return std::log(square + scores.floor); });
  scores.mean = logarithms.mean;
  scores.deviation = std::max(logarithms.deviation(), kLeast);
  const auto replay = [&](const auto& visit) {
    const TestSettings settings{.high_level = scores.high_level};
    SequentialTest test;
    for (std::size_t i = 0; i < steps.squares.size(); ++i) {
      test.step(settings, scores.of(steps.squares[i]), steps.fingerprints[i]);
      visit(test);
    }
  };

  std::vector<double> means;
  replay([&](const SequentialTest& test) { means.push_back(test.running_mean()); });
  const auto level =
      means.begin() + static_cast<std::ptrdiff_t>((1 - kHealthyShareOfHighSteps) * static_cast<double>(means.size()));
  std::ranges::nth_element(means, level);
  scores.high_level = *level;

  std::array<std::vector<double>, kSums> peaks;
  replay([&](const SequentialTest& test) {
    scores.most_repeats = std::max(scores.most_repeats, static_cast<double>(test.frozen_steps()));
    for (std::size_t k = 0; k < kSums; ++k) {
      if (test.ages()[k] == 1) peaks[k].push_back(0);
      if (test.ages()[k] > 0) peaks[k].back() = std::max(peaks[k].back(), test.sums()[k]);
    }
  });
  std::ranges::transform(peaks, scores.peaks.begin(), PeakTail::of);
  return scores;
}

std::vector<std::size_t> states_that_hold(const Dataset& data, const RowsByEpisode& episodes) {
  constexpr std::size_t kLeastStepsForEachMove = 20;
  std::vector<std::size_t> held;
  for (std::size_t s = 0; s < data.states.size(); ++s) {
    const std::vector<float>& values = data.states[s];
    std::size_t moves = 0;
    for (const std::vector<std::size_t>& rows : episodes) {
      for (std::size_t i = 1; i < rows.size(); ++i) moves += values[rows[i]] != values[rows[i - 1]] ? 1 : 0;
    }
    // One that never moved is no command: it may be a flag of a fault.
    const bool varies = std::ranges::min(values) < std::ranges::max(values);
    if (varies && kLeastStepsForEachMove * moves < data.rows() - episodes.size()) held.push_back(s);
  }
  return held;
}

HealthyReturn healthy_return_of(RowsByEpisode stretches, std::span<const double> rewards) {
  constexpr std::size_t kFewestEpisodes = 5;
  constexpr std::size_t kBlocks = 40;
  HealthyReturn healthy{Moments::of(rewards).mean, stretches.size() >= kFewestEpisodes};
  if (!healthy.is_episodic) {
    stretches.assign(kBlocks, {});
    for (std::size_t row = 0; row < rewards.size(); ++row) stretches[row * kBlocks / rewards.size()].push_back(row);
  }
  const Moments totals = Moments::of(stretches, [&](const std::vector<std::size_t>& rows) {
    double total = 0;
    for (const std::size_t row : rows) total += rewards[row];
    return total;
  });
  healthy.stretches = static_cast<double>(stretches.size());
  healthy.stretch_steps = static_cast<double>(rewards.size()) / healthy.stretches;
  healthy.deviation = totals.deviation() / healthy.stretch_steps;
  return healthy;
}

template <typename Value>
RewardModel fit_reward_model(const std::vector<std::vector<Value>>& columns, std::size_t most_columns,
                             std::span<const double> rewards) {
  constexpr std::size_t kMostRows = 4096;
  const std::vector<std::size_t> positions = evenly_spaced(columns.size(), most_columns);
  std::vector<std::vector<double>> sample(positions.size());
  std::vector<double> sampled_rewards;
  for (const std::size_t row : sampled_rows(rewards.size(), kMostRows)) {
    for (std::size_t c = 0; c < positions.size(); ++c) sample[c].push_back(columns[positions[c]][row]);
    sampled_rewards.push_back(rewards[row]);
  }
  RewardModel model = fit_reward_terms(std::move(sample), positions, std::move(sampled_rewards));
  model.low = std::ranges::min(rewards);
  model.high = std::ranges::max(rewards);

  std::vector<double> values(columns.size());
  std::vector<double> errors;
  for (std::size_t row = 0; row < rewards.size(); ++row) {
    for (const RewardModel::Term& term : model.terms) {
      for (const std::size_t c : {term.first, term.second}) values[c] = columns[c][row];
    }
    errors.push_back(model(values) - rewards[row]);
  }
  const Moments reward = Moments::of(rewards);
  const Moments error = Moments::of(errors);
  model.healthy_mean = reward.mean + error.mean;
  model.r2 = reward.variance > 0 ? 1 - error.variance / reward.variance : 1;
  return model;
}

}  // namespace

std::optional<Reference> Reference::fit(const Dataset& data) {
  constexpr std::size_t kFewestSteps = 200;
  if (data.rows() < kFewestSteps) return std::nullopt;
  Reference reference{data.rows(), data.responses.size(), data.states.size(),
                      Covariance::over(data.responses.size(), data.states.size())};
  Covariance& covariance = reference.covariance;
  fit_centres_and_scales(data, covariance);
  // Responses can be so large that their squares overflow.
  if (!std::ranges::all_of(covariance.scales, [](double scale) { return std::isfinite(scale); })) return std::nullopt;

  const RowsByEpisode episodes = rows_by_episode(data);
  std::vector<std::size_t> order;
  for (const std::vector<std::size_t>& rows : episodes) order.insert(order.end(), rows.begin(), rows.end());
  const auto fold_start = [&](std::size_t fold) { return fold * order.size() / kFolds; };
  std::array<std::vector<double>, kFolds> products;
  parallel_for(kFolds, [&](std::size_t f) {
    products[f] =
        mean_products(data, covariance, std::span(order).subspan(fold_start(f), fold_start(f + 1) - fold_start(f)));
  });

  HeldOutSteps all{std::vector<double>(order.size()), std::vector<double>(order.size())};
  HeldOutSteps responses = all;
  for (std::size_t f = 0; f < kFolds; ++f) {
    covariance.correlations = pooled(products, f);
    const Distance of_all(covariance);
    const Distance of_responses(covariance.of_responses());
    parallel_for((fold_start(f + 1) - fold_start(f) + kRowsAtOnce - 1) / kRowsAtOnce, [&](std::size_t part) {
      StepValues step(data);
      const std::size_t first = fold_start(f) + part * kRowsAtOnce;
      for (std::size_t i = first; i < std::min(first + kRowsAtOnce, fold_start(f + 1)); ++i) {
        step.read(order[i]);
        all.squares[i] = of_all(step.responses, step.state);
        all.fingerprints[i] = fingerprint(step.responses, step.state);
        responses.squares[i] = of_responses(step.responses, {});
        responses.fingerprints[i] = fingerprint(step.responses, {});
      }
    });
  }
  covariance.correlations = pooled(products, std::nullopt);
  reference.with_states = fit_scores(all);
  reference.of_responses = fit_scores(responses);
  reference.held_states = states_that_hold(data, episodes);
  return reference;
}

void Reference::fit_rewards(const Dataset& data, std::span<const double> rewards) {
  // The work grows with the square of the columns, and a layer says much the same in any few dozen of its neurons.
  constexpr std::size_t kMostResponses = 40;
  healthy_return = healthy_return_of(rows_by_episode(data), rewards);
  with_states.reward = fit_reward_model(data.states, Covariance::kMostOfEach, rewards);
  of_responses.reward = fit_reward_model(data.responses, kMostResponses, rewards);
}

}  // namespace lpcheck
