#pragma once

#include <optional>
#include <vector>

#include "lib/bounds/bounder.hpp"
#include "lib/search/cases.hpp"
#include "lib/search/clipping.hpp"
#include "lib/search/tighter_bounds.hpp"

namespace lpcheck {

/// A box in which some cases may still hold.
struct OpenBox {
  IntervalBox sides;
  Phases phases;
  std::vector<std::uint32_t> cases;
  /// How far above its level the bounds let a case reach.
  double promise = 0;
  /// Nothing if it can take no more halving.
  std::optional<std::size_t> side;
  /// Until they fail to pay in a box that holds it.
  bool tries_tighter_bounds = true;

  /// Cases that bound the states alike share a box, so this is most often one. They are not yet bounded.
  static std::vector<OpenBox> roots(const IntervalBox& sides, const Cases& cases);
  /// It has a side. The halves are not yet bounded.
  [[nodiscard]] std::array<OpenBox, 2> halves() const;
};

/// Rules out cases, and parts of a box, by bounds. One thread at a time may use it. The cases must outlive it.
class CaseBounder {
 public:
  /// The layers are those of the cases' values, and `whole` holds every box that it will see.
  CaseBounder(std::shared_ptr<const Layers> layers, const Cases& cases, const IntervalBox& whole);

  /// Drops the cases that hold nowhere in the box, and clips it around the others. False if none is left.
  bool narrow(OpenBox& box);
  /// After narrow() has left a box open, the corner of it at which the bounds leave most room for a case to hold.
  [[nodiscard]] const std::vector<double>& likeliest_corner() const { return corner_; }
  [[nodiscard]] double work() const { return bounder_.work(); }

 private:
  /// A case that its constraints' first planes do not rule out.
  struct OpenCase {
    std::uint32_t number = 0;
    IntervalBox sides;
    /// Those that may fail somewhere in the box, and have a plane.
    std::vector<std::uint32_t> constraints;
    std::vector<PlaneConstraint> conditions;
    /// A weighted sum of its constraints, which holds wherever they all do.
    Constraint mix;
    std::optional<Plane> mix_plane;
  };

  void bound_constraints(const OpenBox& box);
  [[nodiscard]] std::optional<OpenCase> open_case(std::uint32_t number) const;
  void optimise(std::vector<OpenCase>& open);
  void plan_next_step(std::span<const OpenCase> open, OpenBox& box);

  /// What is known of a constraint over the box.
  struct Status {
    bool missed = false;
    bool always_met = false;
    /// Of its sum's range.
    double width = 1;
    std::optional<Plane> plane;
  };

  const Cases& cases_;
  Bounder bounder_;
  TighterBounds tighter_{bounder_, cases_};
  std::vector<Status> statuses_;
  std::vector<double> corner_;
};

}  // namespace lpcheck
