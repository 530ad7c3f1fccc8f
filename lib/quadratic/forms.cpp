#include "lib/quadratic/forms.hpp"

#include <algorithm>
#include <array>

#include "lib/bounds/relaxation.hpp"
#include "lib/quadratic/cube.hpp"
#include "lib/support/parallel.hpp"

namespace lpcheck::quadratic {
namespace {

constexpr double kLeastCell = 1e-30;

/// Bounds many forms quickly. The first stage's bends get parabolas around the centre of the box, which all the forms
/// share, and the later bends keep just their ranges.
class FirstStageBounds {
 public:
  FirstStageBounds(const StageForms& stage, double rounding)
      : stage_(stage), rounding_(rounding), by_source_(stage.places.slopes.transposed()) {
    const std::vector<double> zeros(stage.count());
    std::vector<double> variances;
    for (std::size_t i = 0; i < stage.count(); ++i)
      variances.push_back(dot(by_source_.column(i), by_source_.column(i)));
    for (const double sign : {1.0, -1.0}) {
      const std::vector<double> weights(stage.count(), sign);
      above_[sign > 0 ? 0 : 1] =
          stage.curves.above({weights, zeros, stage.places.constants, zeros}, variances, Curves::Curvature::kAnySign);
    }
  }

  /// Of sign × slopes · symbols. `scaled` is a workspace.
  [[nodiscard]] double peak(std::span<const double> slopes, double sign, Matrix& scaled) const {
    const std::size_t sources = stage_.first;
    CubeQuadratic quadratic{std::vector<double>(sources), Matrix(sources, sources)};
    add_scaled(sign, slopes.first(sources), quadratic.slopes);
    if (scaled.columns() == 0) scaled.reset(sources, stage_.count());
    Matrix rises(stage_.count(), 1);
    double height = absolute_sum(slopes.subspan(sources + stage_.count()));
    double scale = absolute_sum(slopes);
    for (std::size_t i = 0; i < stage_.count(); ++i) {
      const Parabolas& parabolas = above_[sign * slopes[sources + i] > 0 ? 0 : 1];
      const double weight = std::abs(slopes[sources + i]);
      const double curvature = weight * parabolas.curvatures[i];
      height += weight * parabolas.heights[i];
      rises(i, 0) = weight * parabolas.slopes[i];
      scale += (std::abs(rises(i, 0)) + std::abs(curvature) * stage_.sizes[i]) * stage_.sizes[i];
      std::ranges::transform(by_source_.column(i), scaled.column(i).begin(), [&](double x) { return curvature * x; });
    }
    Matrix linear(sources, 1);
    add_times(by_source_, rises, linear);
    add_scaled(1, linear.column(0), quadratic.slopes);
    add_lower_product(scaled, by_source_, quadratic.curvature);
    const double peak = round_up(round_up(height + quick_peak_of(quadratic)) + 4 * rounding_ * scale);
    if (scale <= kLargestValue) return peak;
    return kInfinity;
  }

 private:
  const StageForms& stage_;
  double rounding_;
  Matrix by_source_;
  /// Above each bend, and above its negative.
  std::array<Parabolas, 2> above_;
};

/// A neuron that is straight throughout its range gains nothing from a narrower one.
void narrow_by_first_stage(const FirstStageBounds& bounds, const Stage& stage, const Forms& inputs,
                           std::span<Enclosure> ranges) {
  constexpr std::size_t kNeuronsOfATask = 16;
  const Matrix by_neuron = inputs.slopes.transposed();
  run_isolated([&] {
    parallel_for((ranges.size() + kNeuronsOfATask - 1) / kNeuronsOfATask, [&](std::size_t task) {
      Matrix workspace;
      for (std::size_t i = task * kNeuronsOfATask; i < std::min(ranges.size(), (task + 1) * kNeuronsOfATask); ++i) {
        if (stage.neurons[i]->activation->pieces_over(ranges[i]).size() == 1) continue;
        const Enclosure change{-bounds.peak(by_neuron.column(i), -1, workspace),
                               bounds.peak(by_neuron.column(i), 1, workspace)};
        if (change.is_bounded()) ranges[i] = ranges[i].within(Enclosure::at(inputs.constants[i]) + change);
      }
    });
  });
}

}  // namespace

BoxForms::BoxForms(const Stages& stages, const Bounder& bounder, Ranges ranges)
    : stages_(stages), bounder_(bounder), ranges_(ranges), remainders_(stages.remainders(bounder)) {}

void BoxForms::substitute_stage(const Matrix& weights, const StageForms& stage, Forms& forms,
                                std::span<double> sizes) const {
  const auto is_read = [&](std::size_t j) { return absolute_sum(weights.column(stage.first + j)) != 0; };
  Matrix sloped;
  for (std::size_t j = 0; j < stage.count(); ++j) {
    if (!is_read(j)) continue;
    if (sloped.columns() == 0) sloped.reset(weights.rows(), stage.count());
    const auto [offset, slope, radius] = stage.curves.chords()[j];
    const std::span<const double> column = weights.column(stage.first + j);
    add_scaled(slope, column, sloped.column(j));
    add_scaled(radius, column, forms.slopes.column(stage.first + j));
    add_scaled(offset + slope * stage.places.constants[j], column, forms.constants);
    const double size = std::abs(offset) + std::abs(slope) * stage.sizes[j] + radius;
    for (std::size_t i = 0; i < column.size(); ++i) sizes[i] += std::abs(column[i]) * size;
  }
  if (sloped.columns() > 0) add_times(sloped, stage.places.slopes, forms.slopes);
}

Forms BoxForms::substitute(const Matrix& weights, std::span<const Remainder> remainders) const {
  Forms forms{Matrix(weights.rows(), weights.columns())};
  std::vector<double> sizes;
  for (const Remainder& remainder : remainders) {
    forms.constants.push_back(remainder.constant);
    sizes.push_back(remainder.size);
  }
  for (std::size_t j = 0; j < stages_.sources().size(); ++j) {
    const Enclosure range = bounder_.range(stages_.sources()[j]);
    add_scaled(radius_of(range), weights.column(j), forms.slopes.column(j));
    add_scaled(range.middle(), weights.column(j), forms.constants);
  }
  for (const StageForms& stage : std::span(made_).first(stages_.stages_in(weights.columns())))
    substitute_stage(weights, stage, forms, sizes);
  for (std::size_t i = 0; i < sizes.size(); ++i)
    forms.errors.push_back(round_up(remainders[i].error + 2 * rounding() * sizes[i]));
  return forms;
}

bool BoxForms::add_stage() {
  const Stage& stage = stages_.in_order()[made_.size()];
  std::vector<Remainder> remainders;
  for (const Element* neuron : stage.neurons) remainders.push_back(remainders_[neuron->operands[0]]);
  Forms inputs = substitute(stage.weights, remainders);
  const std::vector<double> spans = absolute_row_sums(inputs.slopes);
  std::vector<Enclosure> ranges;
  for (std::size_t i = 0; i < spans.size(); ++i) {
    const Enclosure own = Enclosure::at(inputs.constants[i]).widened(spans[i] * (1 + rounding()));
    if (!own.widened(inputs.errors[i]).is_bounded()) return false;
    ranges.push_back(own.within(bounder_.range(stage.neurons[i]->operands[0]).widened(inputs.errors[i])));
  }
  if (ranges_ == Ranges::kNarrowed && !made_.empty())
    narrow_by_first_stage(FirstStageBounds(made_.front(), rounding()), stage, inputs, ranges);

  StageForms made{stage.first, {}, Curves(spans.size())};
  std::vector<double> inverse_cells;
  for (std::size_t i = 0; i < spans.size(); ++i) {
    // Measuring the form in cells moves it by a few roundings of its terms.
    const double moved = 8 * kRounding * (std::abs(inputs.constants[i]) + spans[i] + ranges[i].magnitude());
    const Enclosure range = ranges[i].widened(moved);
    const double cell = std::max(round_up(range.width()) / kCells, kLeastCell);
    const NeuronRange neuron{stage.neurons[i]->activation, range.low, cell, round_up(inputs.errors[i] + moved),
                             bounder_.rounding_error(stage.neurons[i]->id)};
    if (!range.is_defined() || !made.curves.set(i, neuron)) return false;
    inverse_cells.push_back(1 / cell);
    inputs.constants[i] = (inputs.constants[i] - range.low) / cell;
    made.sizes.push_back(std::abs(inputs.constants[i]) + spans[i] / cell + kCells);
  }
  for (std::size_t j = 0; j < inputs.slopes.columns(); ++j) {
    const std::span<double> column = inputs.slopes.column(j);
    std::ranges::transform(column, inverse_cells, column.begin(), std::multiplies());
  }
  made.places = {std::move(inputs.slopes), std::move(inputs.constants)};
  made_.push_back(std::move(made));
  return true;
}

std::optional<Forms> BoxForms::form_of(std::span<const Weighted> sum) {
  const Matrix weights = stages_.weights_of(sum);
  while (made_.size() < stages_.stages_in(weights.columns())) {
    if (!add_stage()) return std::nullopt;
  }
  Forms form = substitute(weights, std::array{stages_.remainder_of(sum, remainders_)});
  const bool is_bounded =
      Enclosure::at(form.constants[0]).widened(form.errors[0] + absolute_row_sums(form.slopes)[0]).is_bounded();
  return is_bounded ? std::optional(std::move(form)) : std::nullopt;
}

}  // namespace lpcheck::quadratic
