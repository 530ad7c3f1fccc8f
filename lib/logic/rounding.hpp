#pragma once

#include <map>
#include <string>
#include <vector>

#include "lib/logic/program.hpp"

namespace lpcheck {

/// Shortens thresholds for reading. Each variable gets the fewest significant digits, three at least, that keep
/// its thresholds distinct and in order, so bounds that touch or clash still do after rounding.
class ReadableThresholds {
 public:
  /// Takes the thresholds of the program's rules and domain, and of the other formulas to be shown with them.
  explicit ReadableThresholds(const Program& program, const std::vector<Formula>& others = {});

  /// Atoms over several variables stay exact.
  [[nodiscard]] Formula operator()(const Formula& formula) const;

 private:
  std::map<std::string, std::map<Rational, Rational>> rounded_;
};

/// Rounds the constant terms of a formula to `places` decimal places. Coefficients stay as they are.
Formula round_constants(const Formula& formula, int places);

}  // namespace lpcheck
