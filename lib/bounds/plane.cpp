// Measuring the part of a box under a plane, instead of leaving a box that a boundary crosses wholly undecided, makes
// the bracket on a volume close with the square of the boxes' width.
#include "lib/bounds/plane.hpp"

#include <array>
#include <bit>
#include <functional>
#include <numeric>

namespace lpcheck {
namespace {

/// The formula below has 2^k terms.
constexpr std::size_t kMostMeasuredSides = 8;

/// The formula's terms cancel ever worse as the spans grow unlike. This bounds what it then loses to rounding, for
/// spans in descending order: no term exceeds total^k, and each suffers fewer than 256 roundings of that size.
double cancellation_error(std::span<const double> spans) {
  const double total = std::accumulate(spans.begin(), spans.end(), 0.0);
  double error = 256 * kRounding;
  for (std::size_t i = 0; i < spans.size(); ++i) error *= 2 * total / (spans[i] * static_cast<double>(i + 1));
  return error;
}

/// At most the chance that a sum of independent numbers, each uniform from 0 to its span, is below `room`. By inclusion
/// and exclusion over the corners it is Σ ±(room - corner)₊^k / (k! Π spans). The spans are in descending order.
double share_by_corners(std::span<const double> spans, double room) {
  struct SignedCorner {
    double room;
    double sign;
  };
  const double unit = spans.front();
  const double total = std::accumulate(spans.begin(), spans.end(), 0.0);
  // Only the corners below the level are listed.
  std::array<SignedCorner, 1U << kMostMeasuredSides> corners;
  corners[0] = {round_down(std::min(room, total) / unit), 1};
  std::size_t count = 1;
  double divisor = 1;
  for (std::size_t i = 0; i < spans.size(); ++i) {
    const double span = round_up(spans[i] / unit);
    for (std::size_t c = 0, earlier = count; c < earlier; ++c) {
      corners[count] = {corners[c].room - span, -corners[c].sign};
      count += corners[c].room > span ? 1 : 0;
    }
    divisor *= span * static_cast<double>(i + 1);
  }
  double sum = 0;
  for (const SignedCorner& corner : std::span(corners).first(count)) {
    double term = corner.sign;
    for (std::size_t i = 0; i < spans.size(); ++i) term *= corner.room;
    sum += term;
  }
  return sum / divisor - cancellation_error(spans);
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
    if (is_as_narrow_as_rounding(box[i])) {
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
  // A side is taken at its worst if that loses less than measuring it would.
  while (spans.size() > kMostMeasuredSides || !(cancellation_error(spans) < spans.back() / spans.front())) {
    room = room - Enclosure::at(spans.back());
    spans.pop_back();
  }
  return std::clamp(std::max(rough, room.low > 0 ? share_by_corners(spans, room.low) : 0), 0.0, 1.0);
}

}  // namespace lpcheck
