#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "lib/logic/rational.hpp"

namespace lpcheck {

/// A state: one exact value for each variable.
using Point = std::map<std::string, Rational>;

struct Term {
  std::string variable;
  Rational coefficient;
  bool operator==(const Term&) const = default;
};

/// A sum of terms, one for each variable in order of first appearance, and a constant.
struct Linear {
  std::vector<Term> terms;
  Rational constant;

  static Linear of(const std::string& variable) { return {{{variable, 1}}, 0}; }
  static Linear of(const Rational& constant) { return {{}, constant}; }

  /// Adds `factor` times `other`.
  void add(const Linear& other, const Rational& factor);
  [[nodiscard]] Linear times(const Rational& factor) const;
  /// With `value` in place of the variable.
  [[nodiscard]] Linear given(const std::string& variable, const Linear& value) const;
  [[nodiscard]] Rational at(const Point& point) const;
  bool operator==(const Linear&) const = default;
};

enum class Relation : std::uint8_t { kLess, kLessEqual, kGreater, kGreaterEqual, kEqual, kNotEqual };

/// Whether `a relation b` holds, given the sign of a - b.
bool holds(Relation relation, int sign);
Relation negated(Relation relation);
/// The relation with its sides exchanged.
Relation mirrored(Relation relation);

/// One comparison, with its sides as written.
struct Atom {
  Linear left;
  Relation relation = Relation::kEqual;
  Linear right;

  /// left - right, without the terms that cancel.
  [[nodiscard]] Linear difference() const;
  /// The same predicate with all variables on the left, by name, the first with coefficient 1.
  [[nodiscard]] Atom normalised() const;
  [[nodiscard]] Atom given(const std::string& variable, const Rational& value) const {
    return {left.given(variable, Linear::of(value)), relation, right.given(variable, Linear::of(value))};
  }
  bool operator==(const Atom&) const = default;
};

/// An atom over exactly one variable, solved for it.
struct Threshold {
  std::string variable;
  Relation relation;
  Rational value;
  auto operator<=>(const Threshold&) const = default;
};
std::optional<Threshold> as_threshold(const Atom& atom);

/// A formula of linear real arithmetic. It keeps the shape in which it was written, because path accuracy and
/// size are defined on that shape.
struct Formula {
  enum class Kind : std::uint8_t { kTrue, kFalse, kAtom, kNot, kAnd, kOr };
  enum class Spelling : std::uint8_t {
    kPlain,
    kPaper,  ///< as in the published tables: `None`, `conflict`, `(x <= 1)` and `^`
    kChain,  ///< a conjunction written `0 < x <= 1`
  };

  Kind kind = Kind::kTrue;
  Spelling spelling = Spelling::kPlain;
  Atom atom;
  std::vector<Formula> operands;

  bool operator==(const Formula&) const = default;
};

Formula constant(bool value);
Formula comparison(Atom atom);
Formula comparison(const std::string& variable, Relation relation, const Rational& value);
Formula negation(Formula operand);
/// No operand gives `true`, and a single one gives itself.
Formula conjunction(std::vector<Formula> operands);
/// No operand gives `false`, and a single one gives itself.
Formula disjunction(std::vector<Formula> operands);
/// Holds exactly where one of the two holds and the other does not.
Formula differ(const Formula& a, const Formula& b);

/// The solver-free evaluator. The point must give a value to every variable of the formula.
bool holds(const Atom& atom, const Point& point);
bool holds(const Formula& formula, const Point& point);

/// The top-level `and` operands as written; a chain gives each of its comparisons.
std::vector<Formula> conjuncts(const Formula& formula);
/// The number of predicates as written; `conflict` counts two.
std::size_t size(const Formula& formula);
void for_each_atom(const Formula& formula, const std::function<void(const Atom&)>& visit);
/// Appends the formula's variables that `names` lacks, in order of first appearance.
void add_variables(const Formula& formula, std::vector<std::string>& names);
std::vector<std::string> variables(const Formula& formula);

/// Replaces each atom by `replace(atom)` and keeps everything else.
Formula map_atoms(const Formula& formula, const std::function<Formula(const Atom&)>& replace);
/// An equivalent formula with negations pushed into the atoms, constants folded and nested lists flattened.
Formula flattened(const Formula& formula);
/// Atoms that hold at the point and together imply the formula, which must hold there. None is a `!=`.
std::vector<Atom> implicant(const Formula& formula, const Point& point);

}  // namespace lpcheck
