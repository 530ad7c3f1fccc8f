#pragma once

#include <optional>
#include <string>

#include "frontends/jobs/declaration/options.hpp"
#include "lib/interpret/calibration.hpp"

namespace lpcheck {

/// `--coverage` and the options that go with it.
class CoverageOptions {
 public:
  void declare(Options& options);
  /// Nothing without `--coverage`. It is an InputError if `trees` were given options too.
  [[nodiscard]] std::optional<CalibrationOptions> calibration(const ExtractionOptions& trees) const;

 private:
  std::optional<double> coverage_;
  std::string shape_ = "boxes";
  std::optional<std::size_t> block_length_;
};

}  // namespace lpcheck
