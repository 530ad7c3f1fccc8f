#include "tests/campaign/reference.hpp"

#include <fmt/format.h>

#include <numeric>

namespace lpcheck::campaign {

namespace {

float sum_in_pairs(std::span<const float> terms) {
  if (terms.size() == 1) return terms.front();
  return sum_in_pairs(terms.first(terms.size() / 2)) + sum_in_pairs(terms.subspan(terms.size() / 2));
}

float float32_sum(std::span<const double> weights, std::span<const float> values, float bias, Summation order) {
  std::vector<float> terms;
  float fused = bias;
  for (std::size_t i = 0; i < values.size(); ++i) {
    terms.push_back(static_cast<float>(weights[i]) * values[i]);
    fused = std::fma(static_cast<float>(weights[i]), values[i], fused);
  }
  switch (order) {
    case Summation::kForwards: return std::accumulate(terms.begin(), terms.end(), 0.0F) + bias;
    case Summation::kBackwards: return std::accumulate(terms.rbegin(), terms.rend(), 0.0F) + bias;
    case Summation::kInPairs: return sum_in_pairs(terms) + bias;
    case Summation::kFromBias: return std::accumulate(terms.begin(), terms.end(), bias);
    case Summation::kFused: break;
  }
  return fused;
}

}  // namespace

Precise precise(const Rational& value) {
  const std::string text = value.to_fraction();
  const std::size_t slash = text.find('/');
  return Precise(text.substr(0, slash)) / (slash == std::string::npos ? 1 : Precise(text.substr(slash + 1)));
}

Rational rational(const Precise& value) { return Rational::parse(value.str(45, std::ios::scientific)).value(); }

Region::Region(Random& random, std::size_t sides, Width width) {
  const bool is_wide = width == Width::kWide || chance(random, 0.6);
  const double distance = is_wide ? 1 : power_of_ten(random, 0, 7);
  const auto decimal = [](double value) { return Rational::parse(fmt::format("{:.3e}", value)).value(); };
  Box exact;
  std::vector<std::string> names;
  for (std::size_t side = 0; side < sides; ++side) {
    const Rational low = decimal(distance * random.uniform(-1, 0.5));
    const bool is_flat = width == Width::kAny && chance(random, is_wide ? 0.1 : 0.5);
    const Rational high = low + decimal(is_flat ? 0 : power_of_ten(random, is_wide ? -1 : -14, is_wide ? 0.3 : -1));
    exact.intersect(names.emplace_back(fmt::format("x{}", side)), {Bound{low}, Bound{high}});
    lows_.push_back(precise(low));
    highs_.push_back(precise(high));
    nearly_.emplace_back(low.to_double(), high.to_double());
  }
  box_.emplace(names, exact);
}

template <typename Real>
std::vector<Real> Region::at(std::span<const double> shares) const {
  std::vector<Real> state;
  for (std::size_t side = 0; side < sides(); ++side) {
    if constexpr (std::is_same_v<Real, double>) {
      state.push_back(std::lerp(nearly_[side].first, nearly_[side].second, shares[side]));
    } else {
      state.push_back(lows_[side] + shares[side] * (highs_[side] - lows_[side]));
    }
  }
  return state;
}

std::optional<std::vector<Precise>> Region::read(const Point& state) const {
  std::vector<Precise> values;
  for (std::size_t side = 0; side < sides(); ++side) {
    const Precise& value = values.emplace_back(precise(state.at(box().names()[side])));
    if (value < lows_[side] || value > highs_[side]) return std::nullopt;
  }
  return values;
}

ReferenceNetwork::ReferenceNetwork(Random& random, std::span<const double> middle, std::size_t outputs) {
  const bool is_piecewise_linear = chance(random, 0.45);
  const auto bends = static_cast<std::size_t>(is_piecewise_linear ? Bend::kMaxOfNeighbours : Bend::kSoftsign);
  std::size_t inputs = middle.size();
  // In a large network, the slack of other neurons hides one whose bounds are wrong.
  const bool is_tiny = chance(random, 0.35);
  for (std::size_t hidden = is_tiny ? 1 : 1 + random.below(3), depth = 0; depth <= hidden; ++depth) {
    Layer layer{outputs, {}, Bend::kNone};
    if (depth < hidden)
      layer = {is_tiny ? 1 + random.below(2) : 2 + random.below(6), {}, static_cast<Bend>(1 + random.below(bends))};
    const double gain = (chance(random, 0.15) ? power_of_ten(random, -2, 1) : 1.5) / std::sqrt(inputs);
    for (std::size_t i = 0; i < inputs * layer.outputs; ++i) layer.weights.push_back(gain * random.normal());
    for (std::size_t o = 0; o < layer.outputs; ++o) {
      const double centre =
          depth > 0 ? 0 : std::inner_product(middle.begin(), middle.end(), &layer.weights[o * inputs], 0.0);
      layer.weights.push_back(0.5 * random.normal() - centre);
    }
    inputs = layer.outputs;
    layers_.push_back(std::move(layer));
  }
}

void ReferenceNetwork::perturb(Random& random, double share) {
  for (Layer& layer : layers_) {
    for (double& weight : layer.weights) weight *= 1 + share * random.normal();
  }
}

template <typename Real>
Real ReferenceNetwork::bent(Bend bend, const Real& x, const Real& neighbour) {
  using std::abs, std::exp, std::log, std::sin, std::tanh;
  switch (bend) {
    case Bend::kNone: return x;
    case Bend::kRelu: return std::max<Real>(x, 0);
    case Bend::kAbs: return abs(x);
    case Bend::kClamp: return std::clamp<Real>(x, -0.5, 1);
    case Bend::kMaxOfNeighbours: return std::max(x, neighbour);
    case Bend::kTanh: return tanh(x);
    case Bend::kSigmoid: return 1 / (1 + exp(-x));
    case Bend::kSilu: return x / (1 + exp(-x));
    case Bend::kElu: return x > 0 ? x : Real(exp(x) - 1);
    case Bend::kSoftplus: return std::max<Real>(x, 0) + log(1 + exp(-abs(x)));
    case Bend::kSin: return sin(x);
    case Bend::kGated: return x / (1 + exp(-neighbour));
    case Bend::kSoftsign: break;
  }
  return x / (1 + abs(x));
}

Signal ReferenceNetwork::bent(Bend bend, Signal x) {
  using enum Operator;
  std::vector<std::uint32_t> next(x.width());
  std::iota(next.begin(), next.end(), 1);
  next.back() = 0;
  switch (bend) {
    case Bend::kNone: return x;
    case Bend::kRelu: return x(kRelu);
    case Bend::kAbs: return x(kAbs);
    case Bend::kClamp: return x.clamped(-0.5, 1);
    case Bend::kMaxOfNeighbours: return x.with(kMax, x.gather(next));
    case Bend::kTanh: return x(kTanh);
    case Bend::kSigmoid: return x(kSigmoid);
    case Bend::kSilu: return x(kSilu);
    case Bend::kElu: return x(kElu);
    case Bend::kSoftplus: return x(kSoftplus);
    case Bend::kSin: return x(kSin);
    case Bend::kGated: return x * x.gather(next)(kSigmoid);
    case Bend::kSoftsign: break;
  }
  return x / (x(kAbs) + 1.0);
}

template <typename Real>
std::vector<Real> ReferenceNetwork::at(std::vector<Real> values) const {
  for (const Layer& layer : layers_) {
    std::vector<Real> sums(layer.weights.end() - static_cast<std::ptrdiff_t>(layer.outputs), layer.weights.end());
    for (std::size_t o = 0; o < layer.outputs; ++o) {
      for (std::size_t i = 0; i < values.size(); ++i) sums[o] += layer.weights[o * values.size() + i] * values[i];
    }
    values.resize(layer.outputs);
    for (std::size_t o = 0; o < layer.outputs; ++o) values[o] = bent(layer.bend, sums[o], sums[(o + 1) % sums.size()]);
  }
  return values;
}

void ReferenceNetwork::round_weights() {
  for (Layer& layer : layers_) {
    for (double& weight : layer.weights) weight = static_cast<float>(weight);
  }
}

std::vector<float> ReferenceNetwork::in_float32(const std::vector<double>& state, Summation order) const {
  std::vector<float> values(state.begin(), state.end());
  for (const Layer& layer : layers_) {
    std::vector<float> sums;
    for (std::size_t o = 0; o < layer.outputs; ++o) {
      const auto bias = static_cast<float>(layer.weights[layer.outputs * values.size() + o]);
      sums.push_back(float32_sum(std::span(layer.weights).subspan(o * values.size()), values, bias, order));
    }
    values.resize(layer.outputs);
    for (std::size_t o = 0; o < layer.outputs; ++o) values[o] = bent(layer.bend, sums[o], sums[(o + 1) % sums.size()]);
  }
  return values;
}

Signal ReferenceNetwork::applied_to(Signal input) const {
  Graph& graph = *input.graph;
  for (const Layer& layer : layers_)
    input =
        bent(layer.bend, {&graph, graph.linear(input.node, graph.add_weights("", layer.weights, true), layer.outputs)});
  return input;
}

Network ReferenceNetwork::named(const Region& region) const {
  Network network{Graph(region.sides())};
  const auto outputs = network.graph.values_of(applied_to({&network.graph, Graph::kInputNode}).node);
  network.names = {{"y", outputs.front()}, {"z", outputs.back()}};
  for (ValueId side = 0; side < region.sides(); ++side) network.names[region.box().names()[side]] = side;
  return network;
}

Peak highest(const std::function<double(const Shares&)>& value, std::size_t sides, Random& random) {
  constexpr int kSamples = 40;
  constexpr int kClimbs = 120;
  Shares best;
  double top = -kInfinity;
  double bottom = kInfinity;
  for (int trial = 0; trial < kSamples + kClimbs; ++trial) {
    const double reach = trial < kSamples ? 1 : power_of_ten(random, -4, 0);
    Shares shares = trial < kSamples ? Shares(sides, 0.5) : best;
    for (double& share : shares) share = std::clamp(share + reach * random.uniform(-1, 1), 0.0, 1.0);
    const double found = value(shares);
    bottom = std::min(bottom, found);
    if (found > top || best.empty()) std::tie(top, best) = std::pair(found, shares);
  }
  return {best, top - bottom};
}

Limit Limit::near(const Precise& value, double spread, Random& random, double closest) {
  const double size = std::abs(static_cast<double>(value)) + spread + 1e-6;
  if (chance(random, 0.5)) return {rational(value - size * power_of_ten(random, std::log10(closest), -1)), true};
  return {rational(value + (spread + 1e-6 * size) * power_of_ten(random, -2, 0)), false};
}

template std::vector<double> Region::at(std::span<const double>) const;
template std::vector<Precise> Region::at(std::span<const double>) const;
template std::vector<double> ReferenceNetwork::at(std::vector<double>) const;
template std::vector<Precise> ReferenceNetwork::at(std::vector<Precise>) const;

}  // namespace lpcheck::campaign
