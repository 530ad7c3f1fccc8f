#include "solver/recurrent/mixture.hpp"

#include <algorithm>
#include <set>

namespace lpcheck::recurrent {
namespace {

constexpr std::size_t kMostMonomials = 256;
/// A gate mixes few terms. Longer sums are those of a whole layer, where linear bounds do as well and cost less.
constexpr std::size_t kMostMonomialsOfGate = 16;
constexpr std::size_t kMostShared = 4;

bool is_exactly(Enclosure x, double value) { return x.low == value && x.high == value; }

// These two round only where they must. A gate that is fully shut then keeps the memory exactly as it is.
Enclosure times(Enclosure a, Enclosure b) {
  if (is_exactly(a, 0) || is_exactly(b, 0)) return {};
  if (is_exactly(b, 1) || is_exactly(b, -1)) std::swap(a, b);
  if (is_exactly(a, 1)) return b;
  return is_exactly(a, -1) ? -b : a * b;
}

Enclosure plus(Enclosure a, Enclosure b) {
  if (is_exactly(a, 0)) return b;
  if (is_exactly(b, 0)) return a;
  return is_exactly(a, -b.low) && is_exactly(b, b.low) ? Enclosure() : a + b;
}

}  // namespace

/// Multiplies out sums and products. Anything else, and whatever would grow too long, stays one variable.
class Mixture::Expander {
 public:
  explicit Expander(std::span<const Enclosure> ranges) : ranges_(ranges) {}

  [[nodiscard]] Polynomial operator()(ValueId value) const {
    const auto found = expanded_.find(value);
    return found != expanded_.end() ? found->second : Polynomial{{{value}, Enclosure::at(1)}};
  }

  /// False if it stays a variable, or is a constant.
  bool expand(const Element& element) {
    const auto is_constant = [&](ValueId value) { return constants_.contains(value); };
    if (std::ranges::all_of(element.operands, is_constant) && ranges_[element.id].is_bounded()) {
      constants_.insert(element.id);
      expanded_[element.id] = {{{}, ranges_[element.id]}};
      return false;
    }
    const bool is_short_sum =
        element.kind == Element::Kind::kAffine &&
        (element.operands.size() <= 2 || std::ranges::count(element.weights, 1.0) == std::ssize(element.weights));
    Polynomial result;
    if (is_short_sum) result = sum_of(element);
    if (element.kind == Element::Kind::kProduct)
      result = product_of((*this)(element.operands[0]), (*this)(element.operands[1]));
    if (result.empty() || result.size() > kMostMonomials) return false;
    expanded_[element.id] = std::move(result);
    return true;
  }

 private:
  [[nodiscard]] Polynomial sum_of(const Element& element) const {
    Polynomial sum;
    if (element.constant != 0) sum[{}] = Enclosure::at(element.constant);
    for (std::size_t i = 0; i < element.operands.size(); ++i) {
      const Enclosure weight = Enclosure::at(element.weights[i]);
      for (const auto& [factors, coefficient] : (*this)(element.operands[i]))
        sum[factors] = plus(sum[factors], times(element.divisor == 1 ? weight : weight.widened(0), coefficient));
    }
    return sum;
  }

  /// Empty if it would have a square.
  static Polynomial product_of(const Polynomial& a, const Polynomial& b) {
    Polynomial product;
    if (a.size() * b.size() > kMostMonomials) return {};
    for (const auto& [first, first_coefficient] : a) {
      for (const auto& [second, second_coefficient] : b) {
        std::vector<ValueId> factors;
        std::ranges::merge(first, second, std::back_inserter(factors));
        if (std::ranges::adjacent_find(factors) != factors.end()) return {};
        product[factors] = plus(product[factors], times(first_coefficient, second_coefficient));
      }
    }
    return product;
  }

  std::span<const Enclosure> ranges_;
  std::set<ValueId> constants_;
  std::map<ValueId, Polynomial> expanded_;
};

Mixture::Found Mixture::find_all(std::span<const Element> elements, std::span<const Enclosure> ranges) {
  Found found;
  Expander polynomial(ranges);
  for (const Element& element : elements) {
    if (polynomial.expand(element)) {
      found.expanded.insert(element.id);
      Mixture mixture(polynomial(element.id), {});
      if (element.kind == Element::Kind::kAffine && !mixture.shared_.empty() &&
          mixture.monomials_.size() <= kMostMonomialsOfGate)
        found.mixtures.emplace(element.id, std::move(mixture));
    } else if (element.kind == Element::Kind::kQuotient) {
      Mixture mixture(polynomial(element.operands[0]), polynomial(element.operands[1]));
      mixture.divisor_ = element.operands[1];
      found.mixtures.emplace(element.id, std::move(mixture));
    }
  }
  return found;
}

Mixture::Mixture(const Polynomial& numerator, const Polynomial& denominator) {
  std::map<std::vector<ValueId>, Monomial> both;
  for (const auto& [factors, coefficient] : numerator) both[factors].in_numerator = coefficient;
  for (const auto& [factors, coefficient] : denominator) both[factors].in_denominator = coefficient;
  std::map<ValueId, int> uses;
  for (const auto& entry : both) {
    for (const ValueId factor : entry.first) {
      if (++uses[factor] == 2 && shared_.size() < kMostShared) shared_.push_back(factor);
    }
  }
  for (auto& [factors, monomial] : both) {
    for (const ValueId factor : factors) {
      const auto place = std::ranges::find(shared_, factor);
      if (place == shared_.end()) {
        monomial.own_factors.push_back(factor);
      } else {
        monomial.shared_factors |= 1U << static_cast<unsigned>(place - shared_.begin());
      }
    }
    monomials_.push_back(std::move(monomial));
  }
  // Those that are single numbers at a corner are added first, so that they can cancel exactly.
  std::ranges::stable_partition(monomials_, [](const Monomial& monomial) { return monomial.own_factors.empty(); });
}

Enclosure Mixture::excess(double level, std::span<const Enclosure> shared, std::span<const Enclosure> ranges) const {
  Enclosure all{kInfinity, -kInfinity};
  for (unsigned corner = 0; corner < 1U << shared.size(); ++corner) {
    Enclosure sum;
    for (const Monomial& monomial : monomials_) {
      Enclosure term = plus(monomial.in_numerator, times(Enclosure::at(-level), monomial.in_denominator));
      const auto multiply = [&](Enclosure by) {
        term = term.is_bounded() && by.is_bounded() ? times(term, by) : Enclosure::undefined();
      };
      for (unsigned i = 0; i < shared.size(); ++i) {
        if ((monomial.shared_factors >> i & 1U) != 0)
          multiply(Enclosure::at((corner >> i & 1U) != 0 ? shared[i].high : shared[i].low));
      }
      for (const ValueId factor : monomial.own_factors) multiply(ranges[factor]);
      sum = plus(sum, term);
    }
    if (!sum.is_bounded()) return Enclosure::whole();
    all = all.hull(sum);
  }
  return all;
}

Enclosure Mixture::narrowed(Enclosure plain, std::span<const Enclosure> ranges, Drift drift) const {
  const auto moved = [](Enclosure range, double by) { return by == 0 ? range : range.widened(by); };
  std::vector<Enclosure> shared;
  for (const ValueId value : shared_) shared.push_back(ranges[value]);
  if (!divisor_) {
    const Enclosure tight = plain.within(moved(excess(0, shared, ranges), drift.numerator));
    // At a gate's own ends there is rounding, and at 0 and 1 there is none.
    for (Enclosure& range : shared) range = range.low >= 0 && range.high <= 1 ? Enclosure{0, 1} : range;
    return tight.within(moved(excess(0, shared, ranges), drift.numerator));
  }
  if (!(ranges[*divisor_].low > 0)) return plain;
  // The quotient is at most any level at which the excess is nowhere positive.
  const auto bisected = [&](double valid, double other_end, const auto& is_valid) {
    constexpr int kBisections = 24;
    for (int i = 0; i < kBisections; ++i) {
      const double level = valid / 2 + other_end / 2;
      const double doubt = (drift.numerator + std::abs(level) * drift.denominator) * (1 + 2 * kRounding);
      (is_valid(moved(excess(level, shared, ranges), doubt)) ? valid : other_end) = level;
    }
    return valid;
  };
  const Enclosure exact{bisected(plain.low, plain.high, [](Enclosure range) { return range.low >= 0; }),
                        bisected(plain.high, plain.low, [](Enclosure range) { return range.high <= 0; })};
  return plain.within(moved(exact, drift.quotient));
}

}  // namespace lpcheck::recurrent
