#pragma once

#include <span>
#include <utility>
#include <vector>

#include "lib/network/activation.hpp"
#include "lib/reach/sets/ranges.hpp"
#include "lib/reach/sets/rows.hpp"

namespace lpcheck::reach {

/// A real value, known to be within `error` of centre + Σ coefficient × symbol, where each symbol is a number from -1
/// to 1. Forms that share symbols vary together. The coefficients are kept by the AffineArithmetic that made it.
struct Form {
  double centre = 0;
  double error = 0;
  /// At least the sum of the sizes of the coefficients.
  double spread = 0;
  /// The coefficients are this times a stored row, so that scaling a form copies nothing.
  double factor = 0;
  std::size_t row = 0;
  std::size_t length = 0;
  /// It holds the value too, and may be narrower than the form. If it is undefined, the rest means nothing.
  Enclosure range;

  [[nodiscard]] bool is_defined() const { return range.is_defined(); }
  [[nodiscard]] double radius() const { return spread + error; }
  [[nodiscard]] double magnitude() const { return std::abs(centre) + spread; }
};

/// Forms together with their coefficients.
struct Zonotope {
  std::vector<Form> forms;
  std::vector<double> rows;
  std::size_t symbols = 0;
};

/// Rows of weights, each with a bias.
struct LinearMap {
  std::span<const double> weights;
  std::vector<double> biases;
  /// For each row, at least the sum of the sizes of its weights.
  std::vector<double> sizes;
};

/// Affine arithmetic (Comba and Stolfi, 1993). Whatever an operation loses to rounding or to a linear approximation
/// goes into the result's error. Forms never change, and last until clear() or load().
class AffineArithmetic {
 public:
  void clear();
  [[nodiscard]] std::size_t symbols() const { return symbols_; }
  [[nodiscard]] double coefficient(const Form& x, std::size_t symbol) const {
    return symbol < x.length ? x.factor * rows_[x.row + symbol] : 0;
  }

  /// Some value of the range.
  static Form constant(Enclosure range);
  /// The same, with the next symbol.
  Form variable(Enclosure range) { return with_symbol(constant(range)); }
  /// With the next symbol in place of its error, so that the error cancels where the value meets itself again.
  Form with_symbol(const Form& x);
  /// The same, unless the error is under this share of the radius.
  Form with_symbol_above(double share, const Form& x) { return x.error > share * x.radius() ? with_symbol(x) : x; }

  static Form negated(Form x);
  static Form scaled(Enclosure factor, const Form& x);
  static Form shifted(const Form& x, Enclosure by);
  Form sum(const Form& x, const Form& y);
  Form difference(const Form& x, const Form& y) { return sum(x, negated(y)); }
  /// Gives the errors of the inputs symbols of their own, if there are several outputs.
  void apply(const LinearMap& map, std::span<const Form> inputs, std::span<Form> outputs);

  Form product(const Form& x, const Form& y);
  Form apply(const Activation& function, const Form& x);
  Form maximum(const Form& x, const Form& y);
  Form minimum(const Form& x, const Form& y) { return negated(maximum(negated(x), negated(y))); }
  static Form wrapped(const Form& angle);

  /// Narrows the forms to about where `margin` is not negative. They still hold every such value. False if there is
  /// none.
  [[nodiscard]] bool assume_nonnegative(const Form& margin, std::span<Form> forms);
  /// Order reduction. Afterwards the forms have the first `kept` symbols and at most `others` more, or as many as there
  /// are forms. No other form may be used again.
  void reduce(std::span<Form> forms, std::size_t kept, std::size_t others);

  void save(std::span<const Form> forms, Zonotope& to) const;
  /// The zonotope's forms can then be used, and no others.
  void load(const Zonotope& zonotope);

  /// Starts afresh with one symbol for each of some forms of another arithmetic, and replaces them by forms of this
  /// one. A network has few inputs, which have many symbols; so its rows stay short, and yet its ranges are as narrow
  /// as if they were long.
  void start_over(AffineArithmetic& outer, std::span<Form> forms);
  /// The way back. Only so many `others` of the symbols that were made here are kept apart.
  void return_to(AffineArithmetic& outer, std::span<Form> forms, std::size_t others);
  /// With the narrowest range that is known.
  [[nodiscard]] Form tightened(Form x);

  /// For each of the first symbols, how much of the errors of linear approximations it caused. It guides splitting.
  [[nodiscard]] std::vector<double>& blame() { return blame_; }
  /// Adds the blame of the inputs to that of their own symbols, at most 1 in total.
  void pass_blame(std::span<double> outer) const;
  /// About how many nanoseconds it has worked since the last call, by a count that is the same on every run.
  double take_work() { return std::exchange(work_, 0); }

 private:
  /// Completes a form: its range becomes what the coefficients and `known` both allow.
  static Form finished(Form x, Enclosure known = Enclosure::whole());
  /// At least the real sum of so many sizes, given their rounded sum.
  static double upper_sum(double rounded, std::size_t terms) {
    return rounded * (1 + kRounding * static_cast<double>(terms + 2)) + kUnderflow;
  }
  /// slope × x + offset, for a value that is known to lie in `known`.
  static Form along(double slope, const Form& x, Enclosure offset, Enclosure known);
  Form combined(double a, const Form& x, double b, const Form& y, Enclosure offset, Enclosure known);
  [[nodiscard]] Row row_of(const Form& x) const { return {rows_.data() + x.row, x.length}; }
  /// Room for a row, which may move all the others.
  std::size_t allocate(std::size_t length);
  /// Writes the coefficients, then zeros up to `length`.
  void write(const Form& x, double* to, std::size_t length) const;
  void charge(const Form& operand, double error);

  std::vector<double> rows_;
  std::size_t used_ = 0;
  std::size_t symbols_ = 0;
  /// After start_over(), each of the first symbols as a row over those of the outer arithmetic.
  std::vector<double> inputs_;
  std::size_t input_count_ = 0;
  std::size_t input_length_ = 0;
  std::vector<double> blame_;
  double work_ = 0;
  std::vector<double> scratch_;
  std::vector<std::size_t> chosen_;
};

}  // namespace lpcheck::reach
