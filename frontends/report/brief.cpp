#include "frontends/report/brief.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <numeric>

#include "grammar/names.hpp"
#include "grammar/printer.hpp"
#include "lib/support/text.hpp"

namespace lpcheck {
namespace {

constexpr std::size_t kTermsShown = 3;

std::string_view relation_text(Relation relation) {
  switch (relation) {
    case Relation::kLess: return "<";
    case Relation::kLessEqual: return "<=";
    case Relation::kGreater: return ">";
    case Relation::kGreaterEqual: return ">=";
    case Relation::kEqual: return "==";
    case Relation::kNotEqual: break;
  }
  return "!=";
}

bool is_long_sum(const Formula& part) {
  constexpr std::size_t kLongestExact = 44;
  if (part.kind != Formula::Kind::kAtom) return false;
  const std::size_t terms = part.atom.left.terms.size() + part.atom.right.terms.size();
  return terms > 2 * kTermsShown || (terms > 1 && print(part).size() > kLongestExact);
}

/// `sum relation bound`, with the variables as they were written if they stood on one side.
struct SumBound {
  explicit SumBound(const Atom& atom) {
    const bool is_mirrored = atom.left.terms.empty();
    sum = (is_mirrored ? Atom{atom.right, atom.relation, atom.left} : atom).difference();
    relation = is_mirrored ? mirrored(atom.relation) : atom.relation;
    bound = (-sum.constant).to_double();
  }
  [[nodiscard]] bool is_lower() const { return relation == Relation::kGreater || relation == Relation::kGreaterEqual; }
  [[nodiscard]] bool is_upper() const { return relation == Relation::kLess || relation == Relation::kLessEqual; }

  Linear sum;
  Relation relation;
  double bound;
};

}  // namespace

BriefFormulas::BriefFormulas(const Program& program) : readable_(program), statistics_(program) {}

std::string BriefFormulas::sum_text(const Linear& sum) const {
  std::vector<double> weights;
  for (const Term& term : sum.terms)
    weights.push_back(term.coefficient.to_double() * statistics_.spread(term.variable).value_or(1));
  std::string text;
  for (const std::size_t t : greatest_first(weights, kTermsShown)) {
    const double coefficient = sum.terms[t].coefficient.to_double();
    text += text.empty() ? fmt::format("{:.3g}", coefficient)
                         : fmt::format(" {} {:.3g}", coefficient < 0 ? '-' : '+', std::abs(coefficient));
    text += '*' + print_name(sum.terms[t].variable);
  }
  if (sum.terms.size() > kTermsShown) text += fmt::format(" ... ({} more)", sum.terms.size() - kTermsShown);
  return text.empty() ? "0" : text;
}

std::string BriefFormulas::operator()(const Formula& formula, std::size_t width) const {
  std::vector<Formula> parts = conjuncts(formula);
  if (std::ranges::none_of(parts, is_long_sum)) {
    std::string whole = print(readable_(formula));
    if (whole.size() <= width || parts.size() < 2) return whole;
    // Chains such as `0 < x <= 1` stay whole.
    if (formula.kind == Formula::Kind::kAnd && formula.spelling != Formula::Spelling::kChain) parts = formula.operands;
  }
  std::string text;
  for (std::size_t p = 0; p < parts.size();) {
    std::string next;
    std::size_t used = 1;
    if (is_long_sum(parts[p])) {
      SumBound last(parts[p].atom);
      // The two sides of a slab read best as one chain.
      if (p + 1 < parts.size() && is_long_sum(parts[p + 1])) {
        SumBound other(parts[p + 1].atom);
        if (last.is_lower() && other.is_upper() && other.sum.terms == last.sum.terms) {
          next = fmt::format("{:.4g} {} ", last.bound, relation_text(mirrored(last.relation)));
          last = std::move(other);
          used = 2;
        }
      }
      next += fmt::format("{} {} {:.4g}", sum_text(last.sum), relation_text(last.relation), last.bound);
    } else {
      next = print(readable_(parts[p]));
      if (parts[p].kind == Formula::Kind::kOr) next = fmt::format("({})", next);
    }
    if (p > 0 && text.size() + next.size() > width) return fmt::format("{} and {} more", text, parts.size() - p);
    text += (p > 0 ? " and " : "") + next;
    p += used;
  }
  return text;
}

std::vector<std::size_t> greatest_first(std::span<const double> values, std::size_t count) {
  std::vector<std::size_t> order(values.size());
  std::iota(order.begin(), order.end(), 0);
  std::ranges::stable_sort(order, std::greater(), [&](std::size_t i) { return std::abs(values[i]); });
  order.resize(std::min(count, order.size()));
  return order;
}

std::string more_line(std::size_t left_out) {
  return left_out == 0 ? "" : fmt::format("  ... and {} more (--verbose lists all)\n", with_commas(left_out));
}

}  // namespace lpcheck
