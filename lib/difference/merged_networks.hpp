#pragma once

#include <optional>
#include <vector>

#include "lib/bounds/elements.hpp"
#include "lib/difference/network_pair.hpp"

namespace lpcheck {

/// The position of an instruction, which is also the name of the value that it computes.
using InstructionId = std::uint32_t;

struct Summand {
  InstructionId value = 0;
  double weight = 1;
  auto operator<=>(const Summand&) const = default;
};

/// One scalar step. There are fewer kinds than a graph has: a maximum is written with a ReLU, and a quotient with a
/// reciprocal.
struct Instruction {
  enum class Kind : std::uint8_t {
    kState,
    kSum,
    kActivation,
    kProduct,
    kRound,
    kIsPositive,  ///< 1 or 0
    kSelect,      ///< of a kIsPositive, the value where that is 1, and the other
    kArgMax,
  };

  Kind kind = Kind::kState;
  /// Only a sum has weights other than 1. They may be the nearest doubles to those that are meant.
  std::vector<Summand> operands;
  double constant = 0;
  const Activation* activation = nullptr;
  Rounding rounding;
  /// An instruction of the old policy that applies the same function to nearly the same values.
  std::optional<InstructionId> counterpart;

  [[nodiscard]] InstructionId operand(std::size_t i) const { return operands[i].value; }
  [[nodiscard]] bool is_cast() const {
    return kind == Kind::kSum && rounding.relative == 1 && operands.size() == 1 && operands[0].weight == 1;
  }
  [[nodiscard]] bool jumps() const { return kind == Kind::kRound || kind == Kind::kIsPositive; }
};

/// Both policies of a pair as one list of instructions, the states first. What both compute alike, in whatever order of
/// neurons and whether or not the bias has a node of its own, is computed once. So two exports of one policy usually
/// end in the very same instructions, and need no bounds at all.
struct MergedNetworks {
  /// Which instructions that round count as the same. Only the first gives a list that may be bounded.
  enum class Sharing : std::uint8_t {
    kCasts,      ///< two equal sums may round differently, but a conversion has one result
    kSameSteps,  ///< those that are written alike, with their terms in the same order
    kSameFunctions,
  };

  /// It is an InputError if an action cannot be bounded.
  explicit MergedNetworks(const NetworkPair& pair, Sharing sharing = Sharing::kCasts);
  MergedNetworks(const MergedNetworks&) = delete;
  MergedNetworks& operator=(const MergedNetworks&) = delete;

  std::size_t states;
  std::vector<Instruction> instructions;
  std::vector<InstructionId> old_actions;
  std::vector<InstructionId> new_actions;
  /// One of each function that the instructions apply. A deque never moves its items.
  std::deque<Activation> activations;

  [[nodiscard]] bool are_identical() const { return old_actions == new_actions; }
  /// For each instruction, whether one of these depends on it.
  [[nodiscard]] std::vector<bool> ancestors_of(const std::vector<InstructionId>& values) const;
};

}  // namespace lpcheck
