// The formula is cut into convex polytopes, one atom at a time, and each polytope is measured with Lasserre's
// recursion: a polytope's volume is the sum over its faces of (distance from the origin) × (the face's volume) /
// dimension.
#include "lib/logic/volume.hpp"

#include <algorithm>

namespace lpcheck {
namespace {

constexpr std::size_t kMostVolumeSteps = 50000;

/// A convex polytope: a box, and sums over several variables that are at most zero.
struct Polytope {
  Box box;
  std::vector<Linear> cuts;

  /// Adds sum <= 0. Boundaries have no volume, so strictness is ignored.
  void bound(const Linear& sum) {
    const Atom atom = Atom{sum, Relation::kLessEqual, {}}.normalised();
    if (atom.left.terms.size() <= 1) {
      box.intersect(Box::of(comparison(atom)).value_or(Box()));
      return;
    }
    const Linear cut = atom.difference().times(atom.relation == Relation::kLessEqual ? 1 : -1);
    // The recursion would count a repeated face twice.
    const auto parallel = std::ranges::find(cuts, cut.terms, &Linear::terms);
    if (parallel == cuts.end()) {
      cuts.push_back(cut);
    } else {
      parallel->constant = std::max(parallel->constant, cut.constant);
    }
  }
};

/// Both ends of a side that is known to be bounded.
std::pair<Rational, Rational> ends(const Interval& side) {
  return {side.low.value_or(Bound{}).value, side.high.value_or(Bound{}).value};
}

Rational least_value(const Linear& sum, const Box& box) {
  Rational least = sum.constant;
  for (const Term& term : sum.terms) {
    const auto [low, high] = ends(box.side(term.variable));
    least = least + term.coefficient * (term.coefficient.sign() > 0 ? low : high);
  }
  return least;
}

class VolumeMeter {
 public:
  explicit VolumeMeter(const Deadline& deadline) : deadline_(deadline) {}

  [[nodiscard]] bool gave_up() const { return gave_up_; }

  /// The formula is flat, and its atoms are normalised and neither `==` nor `!=`.
  /// Each level of splits holds a copy of it, and `held` counts the atoms of those above.
  Rational of_formula(const Formula& formula, const Polytope& polytope, std::size_t held = 0) {
    constexpr std::size_t kMostAtomsHeld = 200'000;
    held += size(formula);
    gave_up_ = gave_up_ || held > kMostAtomsHeld;
    if (formula.kind == Formula::Kind::kFalse || polytope.box.empty() || !take_step()) return 0;
    if (formula.kind == Formula::Kind::kTrue) return of_polytope(polytope);
    const Formula* first = &formula;
    while (!first->operands.empty()) first = &first->operands.front();
    const Atom& pivot = first->atom;
    Rational volume;
    for (const int side : {-1, 1}) {
      if (gave_up_) break;
      Polytope half = polytope;
      half.bound(pivot.difference().times(-side));
      const Formula rest = map_atoms(formula, [&](const Atom& atom) {
        return atom.left == pivot.left && atom.right == pivot.right ? constant(holds(atom.relation, side))
                                                                    : comparison(atom);
      });
      volume = volume + of_formula(flattened(rest), half, held);
    }
    return volume;
  }

  Rational of_polytope(Polytope polytope) {
    if (polytope.box.empty() || !take_step()) return 0;
    if (std::ranges::any_of(polytope.cuts, [&](const Linear& cut) { return least_value(cut, polytope.box) >= 0; }))
      return 0;
    std::erase_if(polytope.cuts, [&](const Linear& cut) { return least_value(cut.times(-1), polytope.box) >= 0; });

    // Variables that no cut mentions only scale the volume. The origin goes to the others' lowest corner.
    Rational untied = 1;
    Point corner;
    std::vector<Linear> faces = polytope.cuts;
    for (const auto& [variable, side] : polytope.box.sides()) {
      const auto [low, high] = ends(side);
      if (low == high) return 0;
      const auto mentions = [&, &name = variable](const Linear& cut) {
        return std::ranges::count(cut.terms, name, &Term::variable) > 0;
      };
      if (std::ranges::none_of(polytope.cuts, mentions)) {
        untied = untied * (high - low);
        continue;
      }
      corner[variable] = low;
      faces.push_back({{{variable, 1}}, -high});
      faces.push_back({{{variable, -1}}, low});
    }
    if (corner.empty()) return untied;
    Rational volume;
    for (const Linear& face : faces) {
      const Rational distance = -face.at(corner) / face.terms.front().coefficient.abs();
      if (distance != 0 && !gave_up_) volume = volume + distance * of_polytope(projected(faces, face));
    }
    return untied * volume / Rational::of_count(corner.size());
  }

 private:
  bool take_step() {
    gave_up_ = gave_up_ || ++steps_ > kMostVolumeSteps || deadline_.passed();
    return !gave_up_;
  }

  /// One face of a polytope, with the face's first variable eliminated.
  static Polytope projected(const std::vector<Linear>& faces, const Linear& face) {
    const Term& lead = face.terms.front();
    const Linear value = face.given(lead.variable, {}).times(-1 / lead.coefficient);
    Polytope polytope;
    for (const Linear& other : faces) {
      if (&other != &face) polytope.bound(other.given(lead.variable, value));
    }
    return polytope;
  }

  const Deadline& deadline_;
  std::size_t steps_ = 0;
  bool gave_up_ = false;
};

}  // namespace

std::optional<Rational> volume_share(const Formula& formula, const Box& domain, std::span<const std::string> variables,
                                     const Deadline& deadline) {
  Polytope whole;
  Point fixed;
  for (const std::string& variable : variables) {
    const Interval side = domain.side(variable);
    if (!side.length()) return std::nullopt;
    const auto [low, high] = ends(side);
    if (low == high) {
      fixed[variable] = low;
    } else {
      whole.box.intersect(variable, side);
    }
  }
  const Formula solid = map_atoms(formula, [&](Atom atom) {
    for (const auto& [variable, value] : fixed) atom = atom.given(variable, value);
    atom = atom.normalised();
    const bool cuts_a_plane = !atom.left.terms.empty() && holds(atom.relation, -1) == holds(atom.relation, 1);
    return cuts_a_plane ? constant(atom.relation == Relation::kNotEqual) : comparison(atom);
  });
  VolumeMeter meter(deadline);
  const Rational all = meter.of_polytope(whole);
  const Rational part = meter.of_formula(flattened(solid), whole);
  return meter.gave_up() ? std::nullopt : std::optional(part / all);
}

}  // namespace lpcheck
