#include "lib/support/figures.hpp"

#include <fmt/format.h>
#include <algorithm>
#include <cmath>

namespace lpcheck {

std::string decimals(std::optional<double> value, int places) {
  return value ? fmt::format("{:.{}f}", *value, places) : "-";
}

std::string percent(std::optional<double> share) {
  if (!share) return "-";
  if (*share > 0 && *share < 0.0005) return "<0.1%";
  if (*share < 1 && *share >= 0.9995) return ">99.9%";
  return fmt::format("{:.1f}%", 100 * *share);
}

std::string share_at_least(double share) {
  return fmt::format("{:g}%", std::min(std::floor(share * 1e4), 1e4 - 1) / 100);
}

}  // namespace lpcheck
