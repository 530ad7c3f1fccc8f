#pragma once

#include <map>
#include <string>

#include "lib/policy/wiring.hpp"

namespace lpcheck {

/// Everything that decides the outcome of training. Equal settings give equal weights, on any number of threads.
struct TrainingSettings {
  /// Imitation takes one step of Adam on each batch, so it uses none of the settings of PPO's objective.
  enum class Method : std::uint8_t { kPpo, kImitation };

  Method method = Method::kPpo;
  std::string architecture = "fc";
  NetworkSizes sizes;
  std::uint64_t seed = 0;
  std::uint64_t steps = 320000;

  std::size_t environments = 16;
  std::size_t horizon = 200;  ///< the steps of each environment in one batch
  /// The steps that a recurrent policy's gradients flow through. It divides the horizon.
  std::size_t sequence = 10;
  std::size_t minibatches = 10;
  std::size_t epochs = 10;
  std::size_t critic_width = 64;

  double learning_rate = 5e-3;
  /// Multiplies the rate for an NCP. Its synapses' steepness starts near 5, so its weights have further to move, and
  /// at the others' rate some wirings stall.
  double ncp_rate_factor = 2;
  bool decay = true;  ///< linearly to zero
  double discount = 0.95;
  double gae_lambda = 0.95;
  double clip = 0.2;
  double kl_weight = 0;   ///< its first value; it then adapts. 0 for no penalty.
  double value_clip = 0;  ///< how far one batch may pull a value from its earlier estimate; 0 for no limit
  double gradient_clip = 0.5;
  bool normalise_rewards = true;
  bool normalise_inputs = false;
  /// Of the penalty that makes neurons agree with their rules (rule_targets.hpp). It rises to this over the second
  /// quarter of training, once there is behaviour for the rules to describe.
  double conflict_weight = 0;
  double log_deviation = 0;  ///< of the exploration, to start with

  /// `default` trains well; `paper` has the published settings, for the three tasks that it has.
  static TrainingSettings preset(const std::string& name, const std::string& task);

  /// Throws an InputError for a value out of range.
  void validate() const;
  [[nodiscard]] double first_rate() const { return learning_rate * (architecture == "ncp" ? ncp_rate_factor : 1); }
  [[nodiscard]] double rate_at(std::uint64_t iteration) const {
    return first_rate() * (decay ? 1 - static_cast<double>(iteration) / static_cast<double>(iterations()) : 1);
  }
  [[nodiscard]] std::size_t batch() const { return environments * horizon; }
  [[nodiscard]] std::uint64_t iterations() const { return (steps + batch() - 1) / batch(); }
  /// Each setting as text, to be stored with a policy.
  [[nodiscard]] std::map<std::string, std::string> described() const;
};

}  // namespace lpcheck
