// Measuring the part of a box under a plane, instead of leaving a box that a boundary crosses wholly undecided, makes
// the bracket on a volume close with the square of the boxes' width.
#include "lib/bounds/plane.hpp"

#include <array>
#include <bit>
#include <functional>

namespace lpcheck {
namespace {

/// The formula below has 2^k terms, which cancel ever worse as the spans grow unlike.
constexpr std::size_t kMostMeasuredSides = 5;
constexpr double kLeastMeasuredSpan = 1.0 / 512;

/// At most the chance that a sum of independent numbers, each uniform from 0 to its span, is below `room`. By inclusion
/// and exclusion over the corners it is Σ ±(room - corner)₊^k / (k! Π spans). The spans are in descending order.
double share_by_corners(std::span<const double> spans, double room) {
  const double unit = spans.front();
  std::array<double, 1U << kMostMeasuredSides> corners{};
  double divisor = 1;
  double total = 0;
  for (std::size_t i = 0; i < spans.size(); ++i) {
    const double span = round_up(spans[i] / unit);
    for (std::size_t c = 0; c < (1U << i); ++c) corners.at(c + (1U << i)) = corners.at(c) + span;
    divisor *= span * static_cast<double>(i + 1);
    total += span;
  }
  const double level = std::min(round_down(room / unit), total);
  const auto power = [&](double base) {
    double result = 1;
    for (std::size_t i = 0; i < spans.size(); ++i) result *= base;
    return result;
  };
  const unsigned count = 1U << spans.size();
  double sum = 0;
  for (unsigned c = 0; c < count; ++c)
    sum += (std::popcount(c) % 2 == 0 ? 1 : -1) * power(std::max(level - corners.at(c), 0.0));
  // No term exceeds total^k, and each suffers fewer than 128 roundings of that size, the final division included.
  return (sum - 128 * kRounding * count * power(total)) / divisor;
}

/// The same by Hoeffding's inequality, which serves where many spans are alike. A uniform number is sub-Gaussian with
/// its own variance, span² / 12.
double share_by_concentration(std::span<const double> spans, double room) {
  constexpr double kMargin = 1e-9;
  double total = 0;
  double squares = 0;
  for (const double span : spans) {
    total += span / spans.front();
    squares += (span / spans.front()) * (span / spans.front());
  }
  const double excess = room / spans.front() - total * (0.5 + kMargin);
  return excess > 0 ? 1 - kMargin - std::exp(-6 * (1 - kMargin) * excess * excess / squares) : 0;
}

}  // namespace

double Plane::peak(const IntervalBox& box) const {
  double sum = offset;
  double magnitude = std::abs(offset);
  for (std::size_t i = 0; i < box.size(); ++i) {
    const double term = slopes[i] * (slopes[i] > 0 ? box[i].high : box[i].low);
    sum += term;
    magnitude += std::abs(term);
  }
  return round_up(sum + magnitude * kRounding * static_cast<double>(box.size() + 2));
}

double Plane::share_below(const IntervalBox& box, double level) const {
  if (peak(box) < level) return 1;
  Enclosure room = Enclosure::at(level) - Enclosure::at(offset);
  std::vector<double> spans;
  spans.reserve(box.size());
  for (std::size_t i = 0; i < box.size(); ++i) {
    if (slopes[i] == 0) continue;
    const Enclosure term = slopes[i] * box[i];
    if (box[i].width() <= 4 * kRounding * box[i].magnitude() + kUnderflow) {
      room = room - term;
    } else {
      room = room - slopes[i] * Enclosure::at(slopes[i] > 0 ? box[i].low : box[i].high);
      spans.push_back(round_up(std::abs(slopes[i]) * round_up(box[i].width())));
    }
  }
  if (spans.empty() || !room.is_bounded() || room.low <= 0) return 0;
  std::ranges::sort(spans, std::greater());
  if (spans.front() > kLargestValue) return 0;
  const double rough = spans.size() > kMostMeasuredSides ? share_by_concentration(spans, room.low) : 0;
  while (spans.size() > kMostMeasuredSides || spans.back() < spans.front() * kLeastMeasuredSpan) {
    room = room - Enclosure::at(spans.back());
    spans.pop_back();
  }
  return std::clamp(std::max(rough, room.low > 0 ? share_by_corners(spans, room.low) : 0), 0.0, 1.0);
}

}  // namespace lpcheck
