#include "lib/metrics/gates.hpp"

#include <fmt/core.h>

#include <cmath>

namespace lpcheck {

std::string GateInfo::objection_to(double value) const {
  if (!std::isfinite(value)) return fmt::format("{} must be a finite number", name);
  if (limit == Limit::kShare && (value < 0 || value > 1))
    return fmt::format("{} is a share from 0 to 1, not {}", name, value);
  if (limit == Limit::kCount && (value < 0 || value != std::floor(value)))
    return fmt::format("{} is a count, not {}", name, value);
  return "";
}

void GateSettings::fill_in_from(GateSettings stored) {
  limits.merge(stored.limits);
  allow.insert(allow.end(), stored.allow.begin(), stored.allow.end());
  if (!baseline) baseline = stored.baseline;
  if (!where) where = stored.where;
  file = stored.file;
}

}  // namespace lpcheck
