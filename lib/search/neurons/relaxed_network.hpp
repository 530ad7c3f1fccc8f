#pragma once

#include <vector>

#include "lib/bounds/bounder.hpp"
#include "lib/search/cases.hpp"
#include "lib/search/neurons/simplex.hpp"

namespace lpcheck {

/// A network over one box, as a linear program. Its variables are the inputs and the outputs of the neurons that bend,
/// and each of those neurons is held within its convex hull. Every value that a runtime can compute satisfies it.
class RelaxedNetwork {
 public:
  /// A value is within `error` of this sum of variables.
  struct Sum {
    std::vector<SparseTerm> terms;
    double constant = 0;
    double error = 0;
    /// At least the sizes of all its terms together.
    double size = 0;
  };

  /// A piecewise linear function whose input has a kink within its range.
  struct Neuron {
    /// The constraint on its output less this slope times its input.
    struct Side {
      double slope = 0;
      std::size_t constraint = 0;
    };

    const Activation* activation = nullptr;
    Sum input;
    Enclosure range;
    std::uint32_t output = 0;
    std::vector<Side> sides;

    /// The range of a side's constraint while the input is within a part of its own.
    [[nodiscard]] Enclosure range_of(const Side& side, Enclosure part) const;
  };

  /// The bounder has just bounded the box. Its layers must outlive this.
  explicit RelaxedNetwork(const Bounder& bounder);

  /// False if it is too large for the simplex method, or if mostly other things bend than these neurons.
  [[nodiscard]] bool is_usable() const { return is_usable_; }
  [[nodiscard]] std::span<const Neuron> neurons() const { return neurons_; }
  /// With the constraints of a case. The objective is the margin by which they all hold.
  [[nodiscard]] LinearProgram program_for(const Cases& cases, std::size_t number) const;
  /// About how many multiplications it took to make.
  [[nodiscard]] double work() const { return work_; }

 private:
  [[nodiscard]] Sum sum_for(const Element& element, const Bounder& bounder);
  [[nodiscard]] Sum variable_within(Enclosure range);
  [[nodiscard]] Sum bent(const Activation& activation, Sum input, Enclosure range, double rounding);
  [[nodiscard]] Sum extreme(const Element& element, const Bounder& bounder);
  /// Of weighted sums, and a constant.
  [[nodiscard]] Sum combined(std::span<const std::pair<const Sum*, double>> parts, double constant) const;
  [[nodiscard]] Enclosure range_of(const Sum& sum) const;

  /// By value.
  std::vector<Sum> sums_;
  LinearProgram program_;
  std::vector<Neuron> neurons_;
  bool is_usable_ = false;
  double work_ = 0;
};

}  // namespace lpcheck
