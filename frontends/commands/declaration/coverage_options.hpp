#pragma once

#include <optional>
#include <string>

#include "frontends/commands/declaration/options.hpp"
#include "frontends/workflows/extract.hpp"

namespace lpcheck {

/// The options that choose between trees and calibrated rules.
class CoverageOptions {
 public:
  void declare(Options& options);
  /// Without any of them, trees are fitted if an option of theirs or a gate on them is given, and otherwise the layer's
  /// width decides. It is an InputError if they contradict each other.
  [[nodiscard]] FittingMethod method(const Options& given, const ExtractionOptions& trees) const;

 private:
  std::optional<double> coverage_;
  std::optional<double> conflict_rate_;
  std::optional<std::string> shape_;
  std::optional<std::size_t> block_length_;
};

}  // namespace lpcheck
