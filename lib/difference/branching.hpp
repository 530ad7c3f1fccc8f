#pragma once

#include <functional>
#include <optional>
#include <span>
#include <vector>

#include "lib/difference/pair_bounder.hpp"

/// How the searches over a pair divide a branch. These are heuristics: any choice is sound.
namespace lpcheck {

/// The side whose halving should narrow these forms most. `whole` is the box that the search began with. Nothing once
/// all sides are as narrow as doubles allow.
std::optional<std::size_t> side_to_halve(const PairBounder& bounder, std::span<const AffineForm> forms,
                                         const IntervalBox& box, const IntervalBox& whole);

/// An instruction that jumps once within the branch, if the actions depend on so few that taking their cases is quicker
/// than halving.
std::optional<InstructionId> jump_to_split(const PairBounder& bounder);

std::array<Branch, 2> halves(const Branch& branch, std::size_t side);

/// A bounder for each thread.
class PairBounders {
 public:
  explicit PairBounders(const MergedNetworks& networks);
  /// Calls `body` for each number below `count`, on all permitted threads.
  void for_each(std::size_t count, const std::function<void(std::size_t i, PairBounder& bounder)>& body);

 private:
  std::vector<PairBounder> bounders_;
};

/// A search divides this many branches at a time, whatever the number of threads, so its result does not depend on
/// that.
inline constexpr std::size_t kBranchesAtOnce = 64;
/// It stops rather than hold more sides of open branches than this, which take about a gigabyte.
inline constexpr std::size_t kMostOpenSides = 1U << 24U;

}  // namespace lpcheck
