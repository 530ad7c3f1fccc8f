#pragma once

#include <boost/multiprecision/cpp_bin_float.hpp>
#include <functional>
#include <span>
#include <vector>

#include "lib/bounds/state_box.hpp"
#include "lib/network/network.hpp"
#include "lib/support/random.hpp"

/// The campaign's oracle: random networks and boxes, evaluated by code of its own, in doubles to search and with 50
/// digits to judge.
namespace lpcheck::campaign {

using Precise = boost::multiprecision::cpp_bin_float_50;
Precise precise(const Rational& value);
/// To 45 digits.
Rational rational(const Precise& value);

inline bool chance(Random& random, double share) { return random.uniform() < share; }
inline double power_of_ten(Random& random, double least, double most) {
  return std::pow(10, random.uniform(least, most));
}

/// Where a point lies along each side of a box, from 0 to 1.
using Shares = std::vector<double>;

/// A box whose ends are decimals, and so seldom doubles.
class Region {
 public:
  enum class Width : std::uint8_t {
    kWide,
    kAny,  ///< down to single numbers, and far from zero, where rounding is all that is left to get wrong
  };
  Region(Random& random, std::size_t sides, Width width);

  [[nodiscard]] std::size_t sides() const { return lows_.size(); }
  /// Over x0, x1, ...
  [[nodiscard]] const StateBox& box() const { return *box_; }
  template <typename Real>
  [[nodiscard]] std::vector<Real> at(std::span<const double> shares) const;
  /// Nothing if it lies outside.
  [[nodiscard]] std::optional<std::vector<Precise>> read(const Point& state) const;

 private:
  std::vector<Precise> lows_;
  std::vector<Precise> highs_;
  std::vector<std::pair<double, double>> nearly_;
  std::optional<StateBox> box_;
};

/// The order in which a runtime adds up a neuron's terms.
enum class Summation : std::uint8_t { kForwards, kBackwards, kInPairs, kFromBias, kFused };

class ReferenceNetwork {
 public:
  /// Its first layer is centred on `middle`, so that far from zero its sums cancel.
  ReferenceNetwork(Random& random, std::span<const double> middle, std::size_t outputs);

  /// Moves each weight by about this share of itself.
  void perturb(Random& random, double share);
  template <typename Real>
  [[nodiscard]] std::vector<Real> at(std::vector<Real> values) const;
  /// To float32, which in_float32() needs.
  void round_weights();
  [[nodiscard]] std::vector<float> in_float32(const std::vector<double>& state, Summation order) const;
  /// The same function, added to the graph of its input.
  [[nodiscard]] Signal applied_to(Signal input) const;
  /// With the names x0, x1, ..., y for the first output and z for the last.
  [[nodiscard]] Network named(const Region& region) const;

 private:
  enum class Bend : std::uint8_t {
    kNone,
    kRelu,
    kAbs,
    kClamp,
    kMaxOfNeighbours,
    kTanh,
    kSigmoid,
    kSilu,
    kElu,
    kSoftplus,
    kSin,
    kGated,
    kSoftsign,
  };
  struct Layer {
    std::size_t outputs;
    std::vector<double> weights;  ///< a row for each output, and then the biases
    Bend bend;
  };

  template <typename Real>
  static Real bent(Bend bend, const Real& x, const Real& neighbour);
  static Signal bent(Bend bend, Signal x);

  std::vector<Layer> layers_;
};

struct Peak {
  Shares shares;
  /// How far the values that were seen lie below it.
  double spread = 0;
};
/// The highest point that corners, samples and a climb find.
Peak highest(const std::function<double(const Shares&)>& value, std::size_t sides, Random& random);

/// The limit in a claim that a value never exceeds it.
struct Limit {
  /// Half are below the value, which is known to be reached: by as little as `closest` of its size. The others are
  /// above it, and mostly hold.
  static Limit near(const Precise& value, double spread, Random& random, double closest = 1e-30);

  Rational level;
  bool is_known_false = false;
};

}  // namespace lpcheck::campaign
