#pragma once

#include <optional>
#include <string>
#include <vector>

#include "lib/effects/action_effects.hpp"
#include "lib/metrics/portrait.hpp"
#include "lib/metrics/score.hpp"

namespace lpcheck {

/// Which of a program's neurons matter most, and the states that their rules use.
struct Ranking {
  /// The first of these that can be measured decides the order.
  enum class Basis : std::uint8_t { kEffect, kLift, kConflicts };
  struct StateShare {
    std::string state;
    double share = 0;
  };
  struct Entry {
    std::size_t neuron = 0;
    /// With a policy: how far the actions move when it is held at its mean, and by action.
    std::optional<double> effect;
    std::vector<double> mean_shift;
    /// With states: how much more often its inferred rule holds the step's own state than another step's.
    std::optional<double> lift;
    /// The share of steps at which its rule is part of a conflict.
    double conflicts = 0;
    /// Of the predicates that it infers, by falling share. A sum is divided by coefficient times the state's spread.
    std::vector<StateShare> states;
  };

  Basis basis = Basis::kConflicts;
  /// The one that matters most first.
  std::vector<Entry> entries;
};

/// `effects`, if there are any, are of single neurons.
Ranking rank_neurons(const ProgramFile& file, const Score& score, const Portrait& portrait,
                     const std::optional<ActionEffects>& effects);

/// `effect`, `lift` or `conflicts`.
std::string_view basis_name(Ranking::Basis basis);

}  // namespace lpcheck
