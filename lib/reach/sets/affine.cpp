// The linear operations. A result of k roundings differs from the real one by at most k × kRounding / 2 times the sum
// of the sizes of its terms, so each error grows by a little more than that times the operands' magnitudes.
#include "lib/reach/sets/affine.hpp"

#include <numeric>

#include "lib/network/product.hpp"

namespace lpcheck::reach {

void AffineArithmetic::clear() { used_ = symbols_ = input_count_ = 0; }

std::size_t AffineArithmetic::allocate(std::size_t length) {
  const std::size_t start = used_;
  used_ += length;
  if (used_ > rows_.size()) rows_.resize(2 * used_);
  work_ += 25 + 0.3 * static_cast<double>(length);
  return start;
}

void AffineArithmetic::write(const Form& x, double* to, std::size_t length) const {
  combine_rows(to, x.factor, row_of(x), 0, {});
  std::fill(to + x.length, to + length, 0.0);
}

Form AffineArithmetic::finished(Form x, Enclosure known) {
  const Enclosure own = Enclosure::at(x.centre).widened(round_up(x.radius()));
  if (!own.is_bounded() || !known.is_defined()) return constant(Enclosure::undefined());
  x.range = narrowed(own, known);
  return x;
}

Form AffineArithmetic::constant(Enclosure range) {
  return {.centre = range.middle(), .error = radius_of(range), .range = bounded_or_undefined(range)};
}

Form AffineArithmetic::with_symbol(const Form& x) {
  const std::size_t symbol = symbols_++;
  if (!x.is_defined() || x.error == 0) return x;
  Form named = x;
  named.length = padded(symbols_);
  named.row = allocate(named.length);
  named.factor = 1;
  named.error = 0;
  write(x, &rows_[named.row], named.length);
  const double own = rows_[named.row + symbol] = upper_sum(x.error + kRounding * x.spread, 1);
  named.spread = upper_sum(x.spread + own, 2);
  return named;
}

Form AffineArithmetic::negated(Form x) {
  x.centre = -x.centre;
  x.factor = -x.factor;
  x.range = -x.range;
  return x;
}

Form AffineArithmetic::along(double slope, const Form& x, Enclosure offset, Enclosure known) {
  if (!x.is_defined()) return x;
  const double size = std::abs(slope);
  const double rounding = 2 * kRounding * (size * x.magnitude() + offset.magnitude());
  return finished({.centre = slope * x.centre + offset.middle(),
                   .error = upper_sum(size * x.error + radius_of(offset) + rounding, 3),
                   .spread = upper_sum(size * x.spread, 1),
                   .factor = slope * x.factor,
                   .row = x.row,
                   .length = slope == 0 ? 0 : x.length},
                  known);
}

Form AffineArithmetic::scaled(Enclosure factor, const Form& x) {
  const double doubt = round_up(radius_of(factor) * x.range.magnitude());
  return along(factor.middle(), x, {-doubt, doubt}, range_of_product(factor, x.range));
}

Form AffineArithmetic::shifted(const Form& x, Enclosure by) { return along(1, x, by, range_of_sum(x.range, by)); }

Form AffineArithmetic::combined(double a, const Form& x, double b, const Form& y, Enclosure offset, Enclosure known) {
  if (!x.is_defined() || !y.is_defined()) return constant(Enclosure::undefined());
  const double rounding =
      2 * kRounding * (std::abs(a) * x.magnitude() + std::abs(b) * y.magnitude() + offset.magnitude());
  Form result{.centre = a * x.centre + b * y.centre + offset.middle(),
              .error = upper_sum(std::abs(a) * x.error + std::abs(b) * y.error + radius_of(offset) + rounding, 4),
              .factor = 1,
              .length = std::max(x.length, y.length)};
  result.row = allocate(result.length);
  const double size = combine_rows(rows_.data() + result.row, a * x.factor, row_of(x), b * y.factor, row_of(y));
  result.spread = upper_sum(size, result.length);
  return finished(result, known);
}

Form AffineArithmetic::sum(const Form& x, const Form& y) {
  if (y.length == 0) return shifted(x, y.range);
  if (x.length == 0) return shifted(y, x.range);
  return combined(1, x, 1, y, {}, range_of_sum(x.range, y.range));
}

void AffineArithmetic::apply(const LinearMap& map, std::span<const Form> inputs, std::span<Form> outputs) {
  // Past this, a row would cost more time and memory than its precision is worth.
  constexpr std::size_t kMostSymbols = 4096;
  if (!std::ranges::all_of(inputs, &Form::is_defined)) {
    std::ranges::fill(outputs, constant(Enclosure::undefined()));
    return;
  }
  std::size_t shared = 0;
  double largest = 0;
  double largest_small_error = 0;
  chosen_.clear();
  for (std::size_t i = 0; i < inputs.size(); ++i) {
    const Form& input = inputs[i];
    shared = std::max(shared, input.length);
    largest = std::max(largest, input.magnitude() + input.error);
    if (input.error > 1e-12 * input.magnitude() + 1e-100) {
      chosen_.push_back(i);
    } else {
      largest_small_error = std::max(largest_small_error, input.error);
    }
  }
  const bool names_errors = outputs.size() > 1 && symbols_ + chosen_.size() <= kMostSymbols && !chosen_.empty();
  const std::size_t first_new = symbols_;
  if (names_errors) symbols_ += chosen_.size();

  // The centres go through the product as one more coefficient.
  const std::size_t packed = shared + kRowStep;
  scratch_.resize(packed * inputs.size());
  for (std::size_t i = 0; i < inputs.size(); ++i) {
    write(inputs[i], &scratch_[i * packed], packed);
    scratch_[i * packed + shared] = inputs[i].centre;
  }
  const std::size_t length = names_errors ? padded(symbols_) : shared;
  const std::size_t step = std::max(length, packed);
  const std::size_t first_row = allocate(step * outputs.size());
  std::fill_n(&rows_[first_row], step * outputs.size(), 0.0);
  add_product<double>({packed, inputs.size(), outputs.size()}, {&rows_[first_row], step}, {scratch_.data(), packed},
                      {map.weights.data(), inputs.size()});
  work_ += static_cast<double>(map.weights.size()) * (0.5 + 0.1 * static_cast<double>(packed));

  scratch_.clear();
  for (const std::size_t i : chosen_) scratch_.push_back(inputs[i].error);
  for (std::size_t o = 0; o < outputs.size(); ++o) {
    Form out{.factor = 1, .row = first_row + o * step, .length = length};
    double* row = &rows_[out.row];
    out.centre = std::exchange(row[shared], 0) + map.biases[o];
    const double* weights = &map.weights[o * inputs.size()];
    double error = map.sizes[o] * largest_small_error;
    if (names_errors) {
      for (std::size_t c = 0; c < chosen_.size(); ++c) row[first_new + c] = weights[chosen_[c]] * scratch_[c];
    } else {
      for (std::size_t c = 0; c < chosen_.size(); ++c) error += std::abs(weights[chosen_[c]]) * scratch_[c];
    }
    const double rounding =
        kRounding * static_cast<double>(inputs.size() + 3) * (map.sizes[o] * largest + std::abs(map.biases[o]));
    out.error = upper_sum(error + rounding, inputs.size() + 2);
    out.spread = upper_sum(sum_of_sizes(row_of(out)), length);
    outputs[o] = finished(out);
  }
}

/// Where the margin is not negative, it equals a new variable from zero up. Any multiple of their difference may then
/// be added to a form; least squares picks the one that removes most of its dependence on the old margin.
bool AffineArithmetic::assume_nonnegative(const Form& margin, std::span<Form> forms) {
  const auto dot = [&](const Form& x) {
    const Row first = row_of(x).first(std::min(x.length, margin.length));
    return x.factor * margin.factor * std::inner_product(first.begin(), first.end(), row_of(margin).begin(), 0.0);
  };
  const double square = dot(margin) + margin.error * margin.error;
  if (margin.range.high < 0) return false;
  if (!(margin.range.low < 0 && square > 1e-100)) return true;
  const Form zero = difference(variable({0, margin.range.high}), margin);
  for (Form& x : forms) {
    if (x.length == 0) continue;
    const Enclosure before = x.range;
    x = combined(1, x, dot(x) / square, zero, {}, Enclosure::whole());
    if (x.range.low > before.high || x.range.high < before.low) return false;
    x = finished(x, before);
  }
  return true;
}

void AffineArithmetic::save(std::span<const Form> forms, Zonotope& to) const {
  to.forms.assign(forms.begin(), forms.end());
  to.rows.clear();
  to.symbols = symbols_;
  for (Form& x : to.forms) {
    const Row row = row_of(x);
    x.row = to.rows.size();
    to.rows.insert(to.rows.end(), row.begin(), row.end());
  }
}

void AffineArithmetic::load(const Zonotope& zonotope) {
  clear();
  allocate(zonotope.rows.size());
  std::ranges::copy(zonotope.rows, rows_.begin());
  symbols_ = zonotope.symbols;
}

void AffineArithmetic::start_over(AffineArithmetic& outer, std::span<Form> forms) {
  clear();
  for (Form& x : forms) x = outer.with_symbol_above(1e-6, x);
  input_length_ = padded(outer.symbols_);
  inputs_.resize(forms.size() * input_length_);
  for (std::size_t i = 0; i < forms.size(); ++i) {
    // The symbol stands for the form's linear part, divided by a little more than its spread.
    const Form x = forms[i];
    forms[i] = with_symbol({.centre = x.centre, .error = x.spread, .range = x.range});
    forms[i].error = x.error;
    const double scale = coefficient(forms[i], i);
    double* row = inputs_.data() + i * input_length_;
    outer.write(x, row, input_length_);
    if (scale > 0) std::for_each(row, row + x.length, [&](double& entry) { entry /= scale; });
  }
  input_count_ = forms.size();
  symbols_ = padded(input_count_);
  blame_.assign(input_count_, 0);
}

Form AffineArithmetic::tightened(Form x) {
  if (input_count_ < 2 || x.length == 0 || !x.is_defined()) return x;
  const Row row = row_of(x);
  const double size = size_of_combination(row.first(std::min(input_count_, x.length)), inputs_.data(), input_length_) +
                      sum_of_sizes(row.subspan(std::min(padded(input_count_), x.length)));
  const double rounding = kRounding * static_cast<double>(input_count_ + 4) * x.spread;
  const double radius = upper_sum(std::abs(x.factor) * size + rounding + x.error, input_length_ + x.length);
  x.range = narrowed(x.range, Enclosure::at(x.centre).widened(radius));
  work_ += 0.12 * static_cast<double>(input_count_ * input_length_);
  return x;
}

void AffineArithmetic::return_to(AffineArithmetic& outer, std::span<Form> forms, std::size_t others) {
  const std::size_t kept = padded(input_count_);
  reduce(forms, kept, others);
  const std::size_t first_new = outer.symbols_;
  outer.symbols_ += symbols_ - kept;
  for (Form& x : forms) {
    if (x.length == 0) continue;
    Form out{.centre = x.centre, .factor = 1, .length = padded(outer.symbols_)};
    out.row = outer.allocate(out.length);
    double* row = outer.rows_.data() + out.row;
    std::fill_n(row, out.length, 0.0);
    for (std::size_t i = 0; i < input_count_; ++i)
      combine_rows(row, 1, {row, input_length_}, coefficient(x, i),
                   {inputs_.data() + i * input_length_, input_length_});
    for (std::size_t symbol = kept; symbol < symbols_; ++symbol)
      row[first_new + symbol - kept] = coefficient(x, symbol);
    out.error = upper_sum(x.error + kRounding * static_cast<double>(input_count_ + 4) * x.spread, 1);
    out.spread = upper_sum(sum_of_sizes({row, out.length}), out.length);
    x = finished(out, x.range);
  }
}

void AffineArithmetic::pass_blame(std::span<double> outer) const {
  const double total = std::accumulate(blame_.begin(), blame_.end(), 0.0);
  if (!(total > 0)) return;
  for (std::size_t i = 0; i < input_count_; ++i) {
    for (std::size_t symbol = 0; symbol < outer.size(); ++symbol)
      outer[symbol] += blame_[i] / total * std::abs(inputs_[i * input_length_ + symbol]);
  }
}

}  // namespace lpcheck::reach
