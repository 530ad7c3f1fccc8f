#include "grammar/piecewise.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <map>

#include "grammar/vectors.hpp"
#include "lib/support/text.hpp"

namespace lpcheck::syntax {
namespace {

/// Each doubles the comparisons that one becomes.
constexpr std::size_t kMostExtremesOfAComparison = 12;
constexpr std::size_t kMostWrittenComparisons = std::size_t{1} << 16U;

class PiecewiseWriter {
 public:
  explicit PiecewiseWriter(const Scope& scope) : scope_(scope) {}

  Formula write(std::span<const Token> tokens) {
    return map_atoms(with_extremes(tokens, 0), [&](const Atom& atom) { return without_extremes(atom, 0); });
  }

 private:
  /// The greater of two sums, or the lesser.
  struct Extreme {
    bool is_greater;
    Linear first;
    Linear second;
    std::size_t offset;
  };

  [[noreturn]] static void refuse_so_many(std::size_t offset) {
    throw Fault(offset, fmt::format("one comparison may use abs, min and max {} times at most, and a requirement may "
                                    "come to {} comparisons when they are written out",
                                    kMostExtremesOfAComparison, with_commas(kMostWrittenComparisons)));
  }

  Formula with_extremes(std::span<const Token> tokens, std::size_t depth) {
    return to_formula(tokens, scope_, [&](std::span<const Token> part) { return name_part(part, depth); });
  }

  Linear sum_of(std::span<const Token> operand, std::size_t depth) {
    Tokens compared(operand.begin(), operand.end());
    compared.insert(compared.end(),
                    {{Op::kNumber, "0", operand.back().offset}, {Op::kCompare, "<", operand.back().offset}});
    return with_extremes(compared, depth).atom.left;
  }

  std::string name_of(Extreme extreme) {
    // No name that a user writes starts with a control character.
    return extremes_.emplace(fmt::format("\t{}", extremes_.size()), std::move(extreme)).first->first;
  }

  std::string name_part(std::span<const Token> part, std::size_t depth) {
    const Token& last = part.back();
    const auto is = [&](std::string_view function) { return last.op == Op::kCall && last.text == function; };
    if (last.op == Op::kMultiply) throw Fault(last.offset, "a product of variables is not linear");
    if (last.op == Op::kDivide)
      throw Fault(operands_of(part).back().front().offset, "a divisor must be a non-zero constant");
    // This says what is not linear, and why.
    if (!is("abs") && !is("min") && !is("max") && !is("clip")) to_linear({&last, 1}, scope_);
    if (depth == kMostExtremesOfAComparison) refuse_so_many(last.offset);
    std::vector<Linear> x;
    for (const std::span<const Token> operand : operands_of(part)) x.push_back(sum_of(operand, depth + 1));
    if (is("abs")) return name_of({true, x[0], x[0].times(-1), last.offset});
    const std::string first = name_of({!is("min"), x[0], x[1], last.offset});
    return is("clip") ? name_of({false, Linear::of(first), x[2], last.offset}) : first;
  }

  Formula without_extremes(const Atom& atom, std::size_t depth) {
    Linear both = atom.left;
    both.terms.insert(both.terms.end(), atom.right.terms.begin(), atom.right.terms.end());
    const auto term =
        std::ranges::find_if(both.terms, [&](const Term& one) { return extremes_.contains(one.variable); });
    if (term == both.terms.end()) return comparison(atom);
    const Extreme& extreme = extremes_.at(term->variable);
    if (depth == kMostExtremesOfAComparison || ++splits_ > kMostWrittenComparisons) refuse_so_many(extreme.offset);
    const auto with_relation = [&](Relation relation) {
      return without_extremes({atom.left, relation, atom.right}, depth);
    };
    if (atom.relation == Relation::kEqual)
      return conjunction({with_relation(Relation::kLessEqual), with_relation(Relation::kGreaterEqual)});
    if (atom.relation == Relation::kNotEqual)
      return disjunction({with_relation(Relation::kLess), with_relation(Relation::kGreater)});

    std::vector<Formula> sides;
    for (const Linear* value : {&extreme.first, &extreme.second}) {
      sides.push_back(without_extremes(
          {atom.left.given(term->variable, *value), atom.relation, atom.right.given(term->variable, *value)},
          depth + 1));
    }
    // The greater of two is below a limit if both are, and above it if either is.
    const Linear difference = atom.difference();
    const auto net = std::ranges::find(difference.terms, term->variable, &Term::variable);
    const bool is_added = net != difference.terms.end() && net->coefficient.sign() > 0;
    const bool needs_both = (extreme.is_greater == is_added) == holds(atom.relation, -1);
    return needs_both ? conjunction(std::move(sides)) : disjunction(std::move(sides));
  }

  const Scope& scope_;
  std::map<std::string, Extreme> extremes_;
  std::size_t splits_ = 0;
};

}  // namespace

Formula to_piecewise_formula(std::span<const Token> tokens, const Scope& scope) {
  const bool has_call = std::ranges::count(tokens, Op::kCall, &Token::op) > 0;
  return has_call ? PiecewiseWriter(scope).write(tokens) : to_formula(tokens, scope);
}

}  // namespace lpcheck::syntax
