#pragma once

#include <cstdint>
#include <span>

/// Exact sums of the responses in a node of a regression tree.
namespace lpcheck::cart {

/// A response is below 2 to the power of this less the bits of the number of rows, so no sum overflows.
inline constexpr int kSumBits = 62;

/// Responses are summed in fixed point. The sums are then exact, so two features that cut off the same rows tie
/// exactly.
struct FixedPoint {
  /// For all the responses of one tree.
  explicit FixedPoint(std::span<const double> responses);
  std::int64_t operator()(double response) const { return static_cast<std::int64_t>((response - base) * scale); }

  double base = 0;
  double scale = 0;
};

struct Sum {
  std::int64_t total = 0;
  std::int64_t rows = 0;

  void add(const Sum& other) {
    total += other.total;
    rows += other.rows;
  }
};

struct NodeRows {
  /// In ascending order, with their responses.
  std::span<std::uint32_t> rows;
  std::span<double> responses;
  Sum sum;
  std::int64_t lowest = 0;
  std::int64_t highest = 0;
};

/// What a node needs to know of its responses, of which there is at least one.
struct ResponseSummary {
  ResponseSummary(std::span<const double> responses, FixedPoint fixed);

  std::int64_t fixed_total = 0;
  double mean = 0;
  /// The sum of the squared distances from the mean.
  double squared_error = 0;
};

}  // namespace lpcheck::cart
