#pragma once

#include <optional>
#include <vector>

#include "lib/interpret/dataset.hpp"
#include "lib/logic/program.hpp"
#include "lib/tree/tree.hpp"

namespace lpcheck {

/// The `meta` keys that extraction writes: r2 for a neuron, the others for a rule.
inline constexpr std::string_view kR2Key = "r2";
inline constexpr std::string_view kSupportKey = "support";
inline constexpr std::string_view kPrecisionKey = "precision";

struct ExtractionOptions {
  TreeOptions tree;
  /// Takes alpha as a share of each neuron's variance.
  bool relative_alpha = false;
  /// Gives each state the range that it has in the data.
  bool ranges = false;

  /// Throws an InputError for a value out of range.
  void validate() const;
};

struct RuleFit {
  std::uint64_t steps = 0;     ///< steps at which it is the true rule
  std::uint64_t inferred = 0;  ///< steps at which the response infers it
  std::uint64_t correct = 0;   ///< steps at which it is both true and inferred
  double mean_response = 0;
};

struct NeuronFit {
  enum class Kind : std::uint8_t {
    kExplained,    ///< two or more rules
    kDead,         ///< the response never changes
    kUnexplained,  ///< the response varies, but no split on the state survives pruning
  };
  Kind kind = Kind::kExplained;
  double variance = 0;
  std::optional<double> r2;
  std::vector<RuleFit> rules;
};

struct Extraction {
  Program program;
  std::vector<NeuronFit> neurons;
  std::uint64_t steps = 0;
};

/// For each neuron, a regression tree from state to response gives the rules, and a classification tree from
/// response to rule gives the `when` lines.
Extraction extract_program(Dataset data, const ExtractionOptions& options);

/// From the least value to the greatest, rounded outward, which also undoes any rounding to float32.
Interval recorded_range(const std::vector<float>& values);

}  // namespace lpcheck
