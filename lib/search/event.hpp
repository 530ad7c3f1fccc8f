#pragma once

#include <functional>
#include <optional>
#include <vector>

#include "lib/bounds/bounder.hpp"
#include "lib/bounds/polytope.hpp"
#include "lib/logic/interval.hpp"
#include "lib/network/network.hpp"

namespace lpcheck {

/// Undecided comes first so that a truth never set proves nothing.
enum class Truth : std::uint8_t { kUndecided, kNowhere, kEverywhere };

/// A part of a box in which it is known whether something happens.
struct SettledPart {
  HalfSpace states;
  bool happens = false;
};

/// Where in a box something happens. The share is of its volume, so at 0 it may still happen at single states; only the
/// truth speaks of all of them.
struct Assessment {
  Truth truth = Truth::kUndecided;
  Enclosure share{0, 1};
  /// If it is undecided. They may overlap.
  std::vector<SettledPart> settled;

  static Assessment of(bool holds) {
    return {holds ? Truth::kEverywhere : Truth::kNowhere, Enclosure::at(holds ? 1 : 0)};
  }
  [[nodiscard]] Assessment opposite() const;
  /// By Fréchet's inequalities, which assume nothing about how the two overlap.
  [[nodiscard]] Assessment along_with(const Assessment& other) const;
};

using CellVisitor = std::function<void(const Polytope& cell, bool happens)>;

/// A set of states, told by what the network computes at them. Any number of threads may use it at once.
class Event {
 public:
  virtual ~Event() = default;
  [[nodiscard]] virtual const std::vector<ValueId>& watched() const = 0;
  /// Over the bounder's box. If it is undecided, the sums that leave it so are added to `open`.
  [[nodiscard]] virtual Assessment assess(Bounder& bounder, std::vector<Objective>& open) const = 0;

  /// Shows disjoint cells of a part of the bounder's box, in each of which it is known whether it happens. They fill
  /// the part as far as the bounder's planes are exact there.
  virtual void partition(Bounder& bounder, const Polytope& part, const CellVisitor& visit) const = 0;
  [[nodiscard]] bool holds_throughout(Bounder& bounder) const {
    std::vector<Objective> open;
    return assess(bounder, open).truth == Truth::kEverywhere;
  }
};

/// An exact interval, held as the least and greatest doubles inside it.
class Window {
 public:
  Window() : Window(Interval()) {}
  explicit Window(const Interval& interval);
  Window(double low, double high) : low_(low), high_(high) {}

  [[nodiscard]] bool contains(Enclosure range) const { return range.low >= low_ && range.high <= high_; }
  [[nodiscard]] bool misses(Enclosure range) const { return range.high < low_ || range.low > high_; }
  /// The doubles on either side of it. Neither holds a number if there are none.
  [[nodiscard]] std::array<Window, 2> outside() const {
    return {{{-kInfinity, std::nextafter(low_, -kInfinity)}, {std::nextafter(high_, kInfinity), kInfinity}}};
  }

 private:
  friend class SumBounds;
  double low_;
  double high_;
};

/// The tightest that is known of one sum of values over the bounder's box, which must outlive it.
class SumBounds {
 public:
  static std::vector<SumBounds> of(Bounder& bounder, std::span<const std::span<const Weighted>> sums);

  [[nodiscard]] Enclosure range() const { return range_; }
  [[nodiscard]] Assessment lies_in(const Window& window) const;
  /// At most the share of the box in which it lies in the window.
  [[nodiscard]] double share_in(const Window& window) const;
  /// A half-space in which it lies in the window, if the window has only one end within its range.
  [[nodiscard]] std::optional<HalfSpace> half_space_in(const Window& window) const;
  /// The part of a polytope in which it is sure to lie in the window.
  [[nodiscard]] Polytope part_in(const Window& window, Polytope whole) const;

 private:
  SumBounds(const IntervalBox& box, Enclosure rough, std::optional<Plane> upper_bound,
            std::optional<Plane> negated_lower_bound);
  [[nodiscard]] double share_below(double level) const;
  [[nodiscard]] double share_above(double level) const;

  const IntervalBox* box_;
  /// Either may be null.
  std::shared_ptr<const Plane> upper_bound_;
  std::shared_ptr<const Plane> negated_lower_bound_;
  Enclosure range_;
};

/// The states at which a formula over a network's names holds.
class FormulaEvent : public Event {
 public:
  FormulaEvent(const Network& network, const Formula& formula);

  [[nodiscard]] const std::vector<ValueId>& watched() const override { return watched_; }
  [[nodiscard]] Assessment assess(Bounder& bounder, std::vector<Objective>& open) const override;
  void partition(Bounder& bounder, const Polytope& part, const CellVisitor& visit) const override;

 private:
  /// A conjunction of operands, or else a sum within a window; either may be negated.
  struct Node {
    bool negated = false;
    std::vector<Node> operands;
    std::vector<Weighted> sum;
    Window window;
  };

  Node compile(const Network& network, const Formula& flat);
  static Truth judge_by_ranges(const Node& node, const Bounder& bounder,
                               std::vector<std::span<const Weighted>>& unsettled);
  static void partition(const Node& node, Bounder& bounder, const Polytope& part, const CellVisitor& visit);
  static void partition_by_all(std::span<const Node> nodes, Bounder& bounder, const Polytope& part,
                               const CellVisitor& visit);
  struct Evidence;
  static Assessment assess(const Node& node, Evidence& evidence, std::vector<Objective>& open);

  std::vector<ValueId> watched_;
  Node root_;
};

}  // namespace lpcheck
