#pragma once

#include <algorithm>
#include <functional>
#include <optional>
#include <queue>
#include <span>
#include <utility>
#include <vector>

#include "lib/difference/gap_bracket.hpp"
#include "lib/difference/pair_bounder.hpp"
#include "lib/support/parallel.hpp"

/// The two searches behind bracket_gap(), and how they divide a branch. Any choice of that is sound.
namespace lpcheck {

struct PairSearch {
  const MergedNetworks& networks;
  const StateBox& box;
  const GapGoal& goal;
  const Deadline& deadline;
  WitnessSearch& witnesses;
  bool rounds = false;
  std::uint64_t most_branches = UINT64_MAX;
};

GapBracket bracket_largest_gap(const PairSearch& search);
GapBracket bracket_differing_share(const PairSearch& search);

/// The side whose halving should narrow these forms most. `whole` is the box that the search began with. Nothing once
/// all sides are as narrow as doubles allow.
std::optional<std::size_t> side_to_halve(const PairBounder& bounder, std::span<const AffineForm> forms,
                                         const IntervalBox& box, const IntervalBox& whole);

/// An instruction that jumps once within the branch, if the actions depend on so few that taking their cases is quicker
/// than halving.
std::optional<InstructionId> jump_to_split(const PairBounder& bounder);

std::array<Branch, 2> halves(const Branch& branch, std::size_t side);

/// Branch and bound on a pair, in rounds. A Part is made from a Branch. It has `bound(bounder, whole)`, and `parts()`
/// to divide it, and the greatest by `<` is divided first.
template <typename Part>
class BestFirst {
 public:
  explicit BestFirst(const PairSearch& search) : search_(search), fresh_{Part{{search.box.enclosure()}}} {
    constexpr std::size_t kMostThreads = 16;
    while (bounders_.size() < std::min(thread_count(), kMostThreads)) bounders_.emplace_back(search.networks);
  }

  /// Bounds the whole box, or later the parts of the last division, on all permitted threads. Past the deadline, parts
  /// stay as they were made.
  std::vector<Part> bound_next() {
    parallel_for(std::min(bounders_.size(), fresh_.size()), [&](std::size_t lane) {
      for (std::size_t i = lane; i < fresh_.size(); i += bounders_.size()) {
        if (branches_ == 0 || !search_.deadline.passed()) fresh_[i].bound(bounders_[lane], search_.box.enclosure());
      }
    });
    branches_ += fresh_.size();
    return std::exchange(fresh_, {});
  }

  void keep_open(Part part) { open_.push(std::move(part)); }
  /// Null if none is open.
  [[nodiscard]] const Part* best() const { return open_.empty() ? nullptr : &open_.top(); }
  [[nodiscard]] std::uint64_t branches() const { return branches_; }

  /// For want of open parts, time or memory.
  [[nodiscard]] bool must_stop() const {
    // These take about a gigabyte.
    constexpr std::size_t kMostOpenSides = 1U << 24U;
    constexpr std::size_t kOverheadInSides = 4;
    return open_.empty() || search_.deadline.passed() || branches_ >= search_.most_branches ||
           open_.size() * (search_.box.names().size() + kOverheadInSides) > kMostOpenSides;
  }

  /// Divides the best open parts, and shows each first. Their number does not depend on the threads, and so neither
  /// does the result.
  void divide(const std::function<void(const Part&)>& show = nullptr) {
    constexpr std::size_t kPartsInARound = 128;
    for (; !open_.empty() && fresh_.size() < kPartsInARound; open_.pop()) {
      if (show) show(open_.top());
      std::ranges::move(open_.top().parts(), std::back_inserter(fresh_));
    }
  }

 private:
  const PairSearch& search_;
  std::vector<PairBounder> bounders_;
  std::vector<Part> fresh_;
  std::priority_queue<Part> open_;
  std::uint64_t branches_ = 0;
};

}  // namespace lpcheck
