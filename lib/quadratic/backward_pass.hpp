#pragma once

#include <vector>

#include "lib/quadratic/cube.hpp"
#include "lib/quadratic/forms.hpp"

namespace lpcheck::quadratic {

/// Bounds one form from above, again and again, each time with multipliers that suit the worst case of the time before.
/// Its arguments must outlive it.
class BackwardPass {
 public:
  /// `rounding` is that of the stages.
  BackwardPass(const Forms& objective, std::span<const StageForms> stages, double rounding);

  /// At least the greatest value of what the form stands for. Infinite if the pass fails, and then it cannot go on.
  double run();
  /// After a run, about the value at a state of the box. It only steers.
  [[nodiscard]] double value_at_anchor() const { return value_at_anchor_; }
  /// After a run, moves the anchor by this share of the way to the worst case.
  void learn(double share);

 private:
  /// What is carried from one run to the next. Both matrices have a row for each source and a column for each neuron.
  struct Response {
    /// How the worst case moves each neuron's place with the sources, and how hard it then pulls at its bend.
    Matrix places;
    Matrix pulls;
    std::vector<double> prices;
    /// What turns a column of the roots into its pull.
    std::vector<double> pull_scales;
    std::vector<double> anchor_places;
  };

  void place_anchor();
  [[nodiscard]] std::vector<double> variances_along(const Matrix& directions) const;
  bool price_bends(const StageForms& stage, std::span<const double> variances, Response& response);
  void add_roots(const StageForms& stage, std::span<const double> curvatures);
  [[nodiscard]] double peak_over_sources(std::span<const double> first_curvatures);

  const Forms& objective_;
  std::span<const StageForms> stages_;
  double rounding_;
  std::size_t sources_;
  std::vector<Response> responses_;
  /// By symbol.
  std::vector<double> anchor_;
  /// Of the sources, around the anchor.
  Matrix covariance_;
  double value_at_anchor_ = 0;

  // Of one run.
  std::vector<double> slopes_;
  /// A row for each curved neuron after the first stage: its place, times the root of its curvature. A bend's column is
  /// divided by the root of its price, up to a factor for each stage.
  Matrix roots_;
  std::size_t root_count_ = 0;
  /// The identity, less the products of those rows over the bends.
  Matrix slack_;
  /// The sizes of all the terms, whose rounding is paid for at the end.
  double scale_ = 0;
  Matrix product_;
  Matrix factor_;
  Matrix solved_;
  CubePeak peak_;
};

}  // namespace lpcheck::quadratic
