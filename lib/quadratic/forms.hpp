#pragma once

#include <optional>
#include <vector>

#include "lib/quadratic/curves.hpp"
#include "lib/quadratic/stages.hpp"

namespace lpcheck::quadratic {

/// Affine functions of the *symbols*, a row for each. The symbols are the sources, each scaled to the range from -1 to
/// 1, and then the neurons' bends.
struct Forms {
  Matrix slopes;
  std::vector<double> constants;
  /// What each stands for is at most this far from it.
  std::vector<double> errors;
};

/// One stage over one box.
struct StageForms {
  /// The symbol of its first neuron.
  std::size_t first = 0;
  /// These are exact, since they define the places.
  Forms places;
  Curves curves;
  /// For each neuron, at least the sizes of its place's terms and its range together.
  std::vector<double> sizes;

  [[nodiscard]] std::size_t count() const { return sizes.size(); }
};

/// A network over the box that a bounder has just bounded, as affine forms and the curves that tie their symbols
/// together. Its arguments must outlive it, and the bounder must keep that box.
class BoxForms {
 public:
  /// Narrowing the neurons' ranges takes far longer than a bound does, and the bounds gain most of their edge from it.
  enum class Ranges : bool { kOfBounder, kNarrowed };

  BoxForms(const Stages& stages, const Bounder& bounder, Ranges ranges);

  /// As one row. Nothing if some value on the way to it is not bounded.
  [[nodiscard]] std::optional<Forms> form_of(std::span<const Weighted> sum);
  /// Those that such a form reads.
  [[nodiscard]] std::span<const StageForms> stages_of(const Forms& form) const {
    return std::span(made_).first(stages_.stages_in(form.slopes.columns()));
  }
  [[nodiscard]] std::span<const Remainder> remainders() const { return remainders_; }
  [[nodiscard]] double rounding() const { return stages_.rounding(); }

 private:
  [[nodiscard]] Forms substitute(const Matrix& weights, std::span<const Remainder> remainders) const;
  void substitute_stage(const Matrix& weights, const StageForms& stage, Forms& forms, std::span<double> sizes) const;
  bool add_stage();

  const Stages& stages_;
  const Bounder& bounder_;
  Ranges ranges_;
  std::vector<Remainder> remainders_;
  /// Each is made when it is first needed.
  std::vector<StageForms> made_;
};

}  // namespace lpcheck::quadratic
