#pragma once

#include <memory>
#include <optional>
#include <span>
#include <vector>

#include "lib/bounds/substitution.hpp"

namespace lpcheck {

/// For each piecewise linear activation, the one piece that it keeps to throughout a box, if that is known. What holds
/// in a box holds in its parts, which are then quicker to bound. It is small, so that every open box can keep one.
class Phases {
 public:
  static constexpr std::size_t kMostPieces = 3;

  Phases() = default;
  explicit Phases(std::size_t count) : words_((count + kInAWord - 1) / kInAWord) {}

  [[nodiscard]] std::optional<std::size_t> piece(std::size_t activation) const {
    const std::size_t code = words_.empty() ? 0 : (words_[activation / kInAWord] >> shift(activation)) & kLargestCode;
    return code == 0 ? std::nullopt : std::optional(code - 1);
  }
  /// Only the first kMostPieces can be remembered.
  void set(std::size_t activation, std::uint64_t piece) {
    if (piece < kMostPieces) words_[activation / kInAWord] |= (piece + 1) << shift(activation);
  }
  void clear() { std::ranges::fill(words_, 0); }
  [[nodiscard]] std::size_t bytes() const { return words_.size() * sizeof(std::uint64_t); }

 private:
  static constexpr std::size_t kInAWord = 32;
  static constexpr std::uint64_t kLargestCode = 3;
  static std::size_t shift(std::size_t activation) { return activation % kInAWord * 2; }

  std::vector<std::uint64_t> words_;
};

/// Sound bounds on a graph's values over a box: no input in the box gives a value outside them, in real arithmetic or
/// with any rounding that the graph's types allow.
/// Intervals go forwards, and are tightened by substituting linear relaxations backwards to the inputs, as in CROWN
/// (Zhang, Weng, Chen, Hsieh and Daniel, NeurIPS 2018). One thread at a time may use it. The graph must outlive it.
class Bounder {
 public:
  /// Only the wanted values may be asked about. It is an InputError if they cannot be bounded.
  Bounder(const Graph& graph, std::span<const ValueId> wanted) : Bounder(std::make_shared<Layers>(graph, wanted)) {}
  explicit Bounder(std::shared_ptr<const Layers> layers);

  /// The exact values at one state, without a runtime's rounding. Witnesses are judged by these.
  void bound_state(const IntervalBox& state) { propagate(state, Method::kExactIntervals, Phases()); }
  /// With intervals alone.
  void bound_roughly(const IntervalBox& box) { propagate(box, Method::kIntervals, Phases()); }
  /// The bounds hold at the states of the box that have these phases: at all of them, if the phases are those of a box
  /// that holds this one.
  void bound(const IntervalBox& box, const Phases& inherited = Phases()) {
    propagate(box, is_affordable() ? Method::kPlanes : Method::kIntervals, inherited);
  }

  [[nodiscard]] const Layers& layers() const { return *layers_; }
  [[nodiscard]] const IntervalBox& box() const { return box_; }
  [[nodiscard]] const Phases& phases() const { return phases_; }
  /// The whole line if the value may be infinite or undefined somewhere in the box, as a logarithm of zero is.
  [[nodiscard]] Enclosure range(ValueId value) const {
    return bounds_.ranges[value].is_bounded() ? bounds_.ranges[value] : Enclosure::whole();
  }
  [[nodiscard]] Enclosure range(std::span<const Weighted> sum) const;
  /// A plane that is at least `sign` times the sum throughout the box. Nothing after a rough bound.
  [[nodiscard]] std::optional<Plane> linear_upper_bound(std::span<const Weighted> sum, double sign);
  /// The same for many objectives, which is much quicker than one at a time.
  [[nodiscard]] std::vector<std::optional<Plane>> linear_upper_bounds(std::span<const Objective> objectives);
  /// The same with slopes that are optimised for each objective, by a few gradient steps. They stop early once each
  /// peak is below its level, or seems too far above it.
  [[nodiscard]] std::vector<std::optional<Plane>> optimised_upper_bounds(std::span<const Objective> objectives,
                                                                         std::span<const double> levels);
  /// After that, the slope that the first objective was last bounded with at a value, if it had a choice.
  [[nodiscard]] std::optional<double> optimised_slope(ValueId value) const {
    return substitution_ ? substitution_->adjusted_slope(bounds_, value) : std::nullopt;
  }

  [[nodiscard]] std::span<const Element> elements() const { return layers_->elements(); }
  /// As range(), but it tells an undefined value from one that may be an infinite constant.
  [[nodiscard]] Enclosure extended_range(ValueId value) const { return bounds_.ranges[value]; }
  /// The most by which a runtime's value differs from the exact function of its operands, within the box.
  [[nodiscard]] double rounding_error(ValueId value) const { return errors_[value]; }
  /// For a minimum, a maximum or a selection, the operand that it equals throughout the box, if there is one.
  [[nodiscard]] std::optional<ValueId> taken_operand(ValueId value) const { return taken_[value]; }

  /// Tells it the box that all later ones are parts of, which side_to_split() needs.
  void set_whole(const IntervalBox& whole) { whole_ = whole; }
  /// The side whose halving should do most for these objectives: mainly the one that causes the most relaxation error.
  /// `part` is the box, or what is left of it after clipping. Nothing once all sides that matter are as narrow as
  /// doubles allow.
  [[nodiscard]] std::optional<std::size_t> side_to_split(std::span<const Objective> open, const IntervalBox& part);

  /// About how many multiplications bound() and bound_roughly() take.
  [[nodiscard]] double work() const { return is_affordable() ? layers_->linear_work() : layers_->rough_work(); }
  [[nodiscard]] double rough_work() const { return layers_->rough_work(); }

 private:
  enum class Method : std::uint8_t { kExactIntervals, kIntervals, kPlanes };
  /// A sum of one or two values whose range waits for substitution.
  struct Narrowing {
    std::array<Weighted, 2> terms;
    std::size_t count;
    Enclosure* range;
  };

  /// About a second for one box. Past it, a timeout could not be kept.
  [[nodiscard]] bool is_affordable() const { return layers_->linear_work() <= 1e10; }
  void prepare_substitution();
  void propagate(const IntervalBox& box, Method method, const Phases& inherited);
  void bound_matrix(std::size_t position);
  void bound_activations(const ElementLayer& layer, const Phases& inherited);
  void bound_others(const ElementLayer& layer);
  void narrow_later(ValueId value);
  void compare_later(ValueId a, ValueId b, Enclosure& difference);
  void narrow_now();
  [[nodiscard]] Enclosure rounded(const Element& element, Enclosure exact);
  [[nodiscard]] Enclosure interval_of(const Element& element, Enclosure difference);
  [[nodiscard]] Enclosure position_of_greatest(std::span<const ValueId> scores);
  [[nodiscard]] std::optional<Plane> plane_in(std::size_t lane) const;
  [[nodiscard]] std::vector<ValueId> divisible_sides(const IntervalBox& part) const;

  std::shared_ptr<const Layers> layers_;
  /// Made on first use.
  std::optional<Substitution> substitution_;
  IntervalBox whole_;
  IntervalBox box_;
  bool linear_ = false;
  Arithmetic arithmetic_ = Arithmetic::kRuntime;
  BoxBounds bounds_;
  Phases phases_;
  // By value.
  std::vector<std::optional<ValueId>> taken_;
  std::vector<std::uint8_t> narrowed_;
  std::vector<double> errors_;
  // Kept for their memory.
  std::vector<Narrowing> narrowings_;
  std::vector<Enclosure> differences_;
  std::vector<kernels::IntervalTerm> terms_;
  std::vector<double> sums_;
};

}  // namespace lpcheck
