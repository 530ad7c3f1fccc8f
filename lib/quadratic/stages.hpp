#pragma once

#include <span>
#include <vector>

#include "lib/bounds/bounder.hpp"
#include "lib/quadratic/matrix.hpp"

namespace lpcheck::quadratic {

/// What a value is to the quadratic bounds, over one box.
enum class Role : std::uint8_t {
  kUnused,
  kFixed,     ///< it depends on no side that has a width
  kSource,    ///< an input, or anything else of which only the range is used
  kSum,       ///< an affine element
  kIdentity,  ///< a clamp of an input that the box does not reach
  kNeuron,
};

/// By value, after the bounder has bounded a box. What the wanted values do not need is unused.
std::vector<Role> roles_in(const Bounder& bounder, std::span<const ValueId> wanted);

/// What a sum is besides its weighted sources and neurons.
struct Remainder {
  double constant = 0;
  /// The runtime's rounding and our own.
  double error = 0;
  /// At least the sizes of all its terms together.
  double size = 0;
};

/// Neurons that have equally many others before them on their longest path from the sources.
struct Stage {
  std::vector<const Element*> neurons;
  /// Sources and neurons are numbered, the sources first. This is the number of its first.
  std::size_t first = 0;
  /// Their inputs: a row for each, and a column for everything with a lower number.
  Matrix weights;
};

/// A graph as weighted sums between stages of neurons, whatever nodes and shortcuts it has. It serves every box in
/// which the values have the same roles. The layers must outlive it.
class Stages {
 public:
  Stages(const Layers& layers, std::vector<Role> roles);

  [[nodiscard]] const std::vector<Role>& roles() const { return roles_; }
  [[nodiscard]] std::span<const ValueId> sources() const { return sources_; }
  [[nodiscard]] std::span<const Stage> in_order() const { return stages_; }
  /// Relative to the size of its terms, more than any sum here or in the bounds can be off by.
  [[nodiscard]] double rounding() const { return rounding_; }

  /// By value.
  [[nodiscard]] std::vector<Remainder> remainders(const Bounder& bounder) const;
  [[nodiscard]] Remainder remainder_of(std::span<const Weighted> sum, std::span<const Remainder> remainders) const;
  /// One row, up to the end of the last stage that the sum reads.
  [[nodiscard]] Matrix weights_of(std::span<const Weighted> sum) const;
  /// How many stages the columns of such a matrix cover.
  [[nodiscard]] std::size_t stages_in(std::size_t columns) const;

 private:
  struct Share {
    std::size_t column;
    double weight;
  };

  void number_columns();
  void compose_sums();

  const Layers& layers_;
  std::vector<Role> roles_;
  std::vector<ValueId> sources_;
  std::vector<Stage> stages_;
  std::size_t columns_ = 0;
  double rounding_;
  /// By value.
  std::vector<std::vector<Share>> shares_;
};

}  // namespace lpcheck::quadratic
