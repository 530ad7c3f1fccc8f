#include "lib/logic/formula.hpp"

#include <algorithm>
#include <unordered_set>

namespace lpcheck {
namespace {

using Kind = Formula::Kind;

Formula list_of(Kind kind, std::vector<Formula> operands) {
  if (operands.empty()) return constant(kind == Kind::kAnd);
  if (operands.size() == 1) return std::move(operands.front());
  return {.kind = kind, .operands = std::move(operands)};
}

/// Null unless the sum is one variable as it stands, with no factor or constant.
const Term* lone_variable(const Linear& sum) {
  const bool is_lone = sum.terms.size() == 1 && sum.terms.front().coefficient == 1 && sum.constant.sign() == 0;
  return is_lone ? &sum.terms.front() : nullptr;
}

Formula flatten_list(const Formula& formula, bool negate);

Formula flatten(const Formula& formula, bool negate) {
  switch (formula.kind) {
    case Kind::kTrue: return constant(!negate);
    case Kind::kFalse: return constant(negate);
    case Kind::kNot: return flatten(formula.operands.front(), !negate);
    case Kind::kAtom: {
      Atom atom = formula.atom;
      if (negate) atom.relation = negated(atom.relation);
      if (lone_variable(atom.left) != nullptr && atom.right.terms.empty()) return comparison(std::move(atom));
      const Linear difference = atom.difference();
      return difference.terms.empty() ? constant(holds(atom.relation, difference.constant.sign())) : comparison(atom);
    }
    case Kind::kAnd:
    case Kind::kOr: break;
  }
  return flatten_list(formula, negate);
}

Formula flatten_list(const Formula& formula, bool negate) {
  const bool all = (formula.kind == Kind::kAnd) != negate;
  const Kind kind = all ? Kind::kAnd : Kind::kOr;
  std::vector<Formula> operands;
  for (const Formula& written : formula.operands) {
    Formula operand = flatten(written, negate);
    if (operand.kind == (all ? Kind::kFalse : Kind::kTrue)) return operand;
    if (operand.kind == kind) {
      std::ranges::move(operand.operands, std::back_inserter(operands));
    } else if (operand.kind != Kind::kTrue && operand.kind != Kind::kFalse) {
      operands.push_back(std::move(operand));
    }
  }
  return list_of(kind, std::move(operands));
}

void collect_implicant(const Formula& flat, const Point& point, std::vector<Atom>& atoms) {
  if (flat.kind == Kind::kAtom) {
    Atom& atom = atoms.emplace_back(flat.atom);
    if (atom.relation == Relation::kNotEqual) {
      atom.relation = atom.left.at(point) < atom.right.at(point) ? Relation::kLess : Relation::kGreater;
    }
  }
  for (const Formula& operand : flat.operands) {
    if (flat.kind == Kind::kOr && !holds(operand, point)) continue;
    collect_implicant(operand, point, atoms);
    if (flat.kind == Kind::kOr) return;
  }
}

}  // namespace

void Linear::add(const Linear& other, const Rational& factor) {
  for (const Term& term : other.terms) {
    const auto same = std::ranges::find(terms, term.variable, &Term::variable);
    if (same == terms.end()) {
      terms.push_back({term.variable, term.coefficient * factor});
    } else {
      same->coefficient = same->coefficient + term.coefficient * factor;
    }
  }
  if (other.constant.sign() != 0) constant = constant + other.constant * factor;
}

Linear Linear::times(const Rational& factor) const {
  Linear product;
  product.add(*this, factor);
  return product;
}

Linear Linear::given(const std::string& variable, const Linear& value) const {
  Linear result = *this;
  const auto term = std::ranges::find(result.terms, variable, &Term::variable);
  if (term == result.terms.end()) return result;
  const Rational factor = term->coefficient;
  result.terms.erase(term);
  result.add(value, factor);
  return result;
}

Rational Linear::at(const Point& point) const {
  Rational sum = constant;
  for (const Term& term : terms) {
    if (term.coefficient.sign() != 0) sum = sum + term.coefficient * point.at(term.variable);
  }
  return sum;
}

bool holds(Relation relation, int sign) {
  switch (relation) {
    case Relation::kLess: return sign < 0;
    case Relation::kLessEqual: return sign <= 0;
    case Relation::kGreater: return sign > 0;
    case Relation::kGreaterEqual: return sign >= 0;
    case Relation::kEqual: return sign == 0;
    case Relation::kNotEqual: break;
  }
  return sign != 0;
}

Relation negated(Relation relation) {
  switch (relation) {
    case Relation::kLess: return Relation::kGreaterEqual;
    case Relation::kLessEqual: return Relation::kGreater;
    case Relation::kGreater: return Relation::kLessEqual;
    case Relation::kGreaterEqual: return Relation::kLess;
    case Relation::kEqual: return Relation::kNotEqual;
    case Relation::kNotEqual: break;
  }
  return Relation::kEqual;
}

Relation mirrored(Relation relation) {
  switch (relation) {
    case Relation::kLess: return Relation::kGreater;
    case Relation::kLessEqual: return Relation::kGreaterEqual;
    case Relation::kGreater: return Relation::kLess;
    case Relation::kGreaterEqual: return Relation::kLessEqual;
    case Relation::kEqual:
    case Relation::kNotEqual: break;
  }
  return relation;
}

Linear Atom::difference() const {
  Linear result = left;
  if (right.terms.empty()) {
    result.constant = result.constant - right.constant;
  } else if (left.terms.empty()) {
    result = {right.terms, left.constant - right.constant};
    for (Term& term : result.terms) term.coefficient = -term.coefficient;
  } else {
    result.add(right, -1);
  }
  std::erase_if(result.terms, [](const Term& term) { return term.coefficient.sign() == 0; });
  return result;
}

Atom Atom::normalised() const {
  Linear sum = difference();
  std::ranges::sort(sum.terms, {}, &Term::variable);
  const Rational lead = sum.terms.empty() ? 1 : sum.terms.front().coefficient;
  for (Term& term : sum.terms) term.coefficient = term.coefficient / lead;
  return {{sum.terms, 0}, lead.sign() < 0 ? mirrored(relation) : relation, Linear::of(-sum.constant / lead)};
}

std::optional<Threshold> as_threshold(const Atom& atom) {
  // A tree's rules are already written so, and need no arithmetic.
  if (const Term* term = lone_variable(atom.left); term != nullptr && atom.right.terms.empty())
    return Threshold{term->variable, atom.relation, atom.right.constant};
  if (const Term* term = lone_variable(atom.right); term != nullptr && atom.left.terms.empty())
    return Threshold{term->variable, mirrored(atom.relation), atom.left.constant};
  // Negating a long sum would cost an allocation for each term.
  const Linear difference =
      atom.left.terms.empty() ? Atom{atom.right, atom.relation, atom.left}.difference() : atom.difference();
  if (difference.terms.size() != 1) return std::nullopt;
  const Atom solved = atom.normalised();
  return Threshold{solved.left.terms.front().variable, solved.relation, solved.right.constant};
}

Formula constant(bool value) { return {.kind = value ? Kind::kTrue : Kind::kFalse}; }

Formula comparison(Atom atom) { return {.kind = Kind::kAtom, .atom = std::move(atom)}; }

Formula comparison(const std::string& variable, Relation relation, const Rational& value) {
  return comparison({Linear::of(variable), relation, Linear::of(value)});
}

Formula negation(Formula operand) {
  Formula result{.kind = Kind::kNot};
  result.operands.push_back(std::move(operand));
  return result;
}

Formula conjunction(std::vector<Formula> operands) { return list_of(Kind::kAnd, std::move(operands)); }

Formula disjunction(std::vector<Formula> operands) { return list_of(Kind::kOr, std::move(operands)); }

Formula differ(const Formula& a, const Formula& b) {
  return disjunction({conjunction({a, negation(b)}), conjunction({negation(a), b})});
}

bool holds(const Atom& atom, const Point& point) {
  const auto order = atom.left.at(point) <=> atom.right.at(point);
  return holds(atom.relation, static_cast<int>(std::is_gt(order)) - static_cast<int>(std::is_lt(order)));
}

bool holds(const Formula& formula, const Point& point) {
  const auto holds_here = [&](const Formula& operand) { return holds(operand, point); };
  switch (formula.kind) {
    case Kind::kTrue: return true;
    case Kind::kFalse: return false;
    case Kind::kAtom: return holds(formula.atom, point);
    case Kind::kNot: return !holds_here(formula.operands.front());
    case Kind::kAnd: return std::ranges::all_of(formula.operands, holds_here);
    case Kind::kOr: break;
  }
  return std::ranges::any_of(formula.operands, holds_here);
}

std::vector<Formula> conjuncts(const Formula& formula) {
  if (formula.kind != Kind::kAnd) return {formula};
  std::vector<Formula> result;
  for (const Formula& operand : formula.operands) {
    if (operand.spelling == Formula::Spelling::kChain) {
      result.insert(result.end(), operand.operands.begin(), operand.operands.end());
    } else {
      result.push_back(operand);
    }
  }
  return result;
}

std::size_t size(const Formula& formula) {
  if (formula.kind == Kind::kFalse && formula.spelling == Formula::Spelling::kPaper) return 2;
  std::size_t count = formula.kind == Kind::kAtom ? 1 : 0;
  for (const Formula& operand : formula.operands) count += size(operand);
  return count;
}

void for_each_atom(const Formula& formula, const std::function<void(const Atom&)>& visit) {
  if (formula.kind == Kind::kAtom) visit(formula.atom);
  for (const Formula& operand : formula.operands) for_each_atom(operand, visit);
}

void add_variables(const Formula& formula, std::vector<std::string>& names) {
  // Searching the list is the quicker for as long as it is short.
  constexpr std::size_t kShortList = 16;
  std::unordered_set<std::string> known;
  const auto is_new = [&](const std::string& name) {
    if (names.size() < kShortList) return std::ranges::find(names, name) == names.end();
    if (known.empty()) known.insert(names.begin(), names.end());
    return known.insert(name).second;
  };
  for_each_atom(formula, [&](const Atom& atom) {
    for (const Linear* side : {&atom.left, &atom.right}) {
      for (const Term& term : side->terms) {
        if (is_new(term.variable)) names.push_back(term.variable);
      }
    }
  });
}

std::vector<std::string> variables(const Formula& formula) {
  std::vector<std::string> names;
  add_variables(formula, names);
  return names;
}

Formula map_atoms(const Formula& formula, const std::function<Formula(const Atom&)>& replace) {
  if (formula.kind == Kind::kAtom) {
    Formula result = replace(formula.atom);
    if (result.kind == Kind::kAtom) result.spelling = formula.spelling;
    return result;
  }
  Formula result{.kind = formula.kind, .spelling = formula.spelling};
  for (const Formula& operand : formula.operands) result.operands.push_back(map_atoms(operand, replace));
  if (result.spelling == Formula::Spelling::kChain) {
    const auto unlinked = [](const Formula& a, const Formula& b) {
      return a.kind != Kind::kAtom || b.kind != Kind::kAtom || a.atom.right != b.atom.left;
    };
    if (std::ranges::adjacent_find(result.operands, unlinked) != result.operands.end()) {
      result.spelling = Formula::Spelling::kPlain;
    }
  }
  return result;
}

Formula flattened(const Formula& formula) { return flatten(formula, false); }

std::vector<Atom> implicant(const Formula& formula, const Point& point) {
  std::vector<Atom> atoms;
  collect_implicant(flattened(formula), point, atoms);
  return atoms;
}

}  // namespace lpcheck
