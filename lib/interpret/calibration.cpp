#include "lib/interpret/calibration.hpp"

#include <algorithm>
#include <cmath>
#include <limits>
#include <mutex>
#include <numeric>

#include "lib/interpret/bands.hpp"
#include "lib/interpret/conformal.hpp"
#include "lib/interpret/neuron_health.hpp"
#include "lib/interpret/shared_axes.hpp"
#include "lib/support/error.hpp"
#include "lib/support/parallel.hpp"
#include "lib/support/statistics.hpp"
#include "lib/trace/bits.hpp"

namespace lpcheck {
namespace {

constexpr double kNoBound = std::numeric_limits<double>::infinity();

/// Each step's greatest score over the neurons.
std::vector<double> joint_scores(const std::vector<Bands>& neurons, const StepSample& steps) {
  std::vector<double> joint(steps.size(), -kNoBound);
  std::mutex mutex;
  parallel_for(neurons.size(), [&](std::size_t n) {
    const std::vector<double> own = neurons[n].scores(steps, n);
    const std::scoped_lock lock(mutex);
    std::ranges::transform(joint, own, joint.begin(), [](double a, double b) { return std::max(a, b); });
  });
  return joint;
}

/// A negative margin narrows the rules, but two bounds of one axis stop where they meet.
void widen(std::vector<BandBound>& bounds, double margin) {
  for (BandBound& bound : bounds) bound.value += bound.outward * margin * bound.scale;
  for (std::size_t i = 1; i < bounds.size(); ++i) {
    BandBound& low = bounds[i - 1];
    BandBound& high = bounds[i];
    if (low.axis == high.axis && low.value > high.value) low.value = high.value = std::midpoint(low.value, high.value);
  }
}

void add_moments(std::vector<Meta>& meta, std::string mean_key, std::string deviation_key, const Moments& moments) {
  constexpr int kDigits = 7;
  meta.push_back({std::move(mean_key), Rational::of_decimal(significant(moments.mean, kDigits))});
  meta.push_back({std::move(deviation_key), Rational::of_decimal(significant(moments.deviation(), kDigits))});
}

/// States one neuron's widened bands as rules, and tallies them on all steps.
class BandWriter {
 public:
  BandWriter(const Bands& bands, const std::vector<std::string>& names) : bands_(bands), names_(names) {
    for (std::size_t s = 0; s < bands.weights.size(); ++s) {
      if (bands.weights[s] == 0) continue;
      sum_.terms.push_back({names[s], Rational::of_decimal(bands.weights[s])});
    }
  }

  void write(Neuron& neuron) const {
    Interval responses;
    for (std::size_t band = 0; band < bands_.bounds.size(); ++band) {
      neuron.rules.push_back(rule_of(band));
      responses.high.reset();
      if (band < bands_.edges.size()) responses.high = Bound{Rational::of_decimal(bands_.edges[band]), true};
      neuron.whens.push_back({responses, band});
      if (responses.high) responses.low = Bound{responses.high->value, false};
    }
  }

  [[nodiscard]] std::vector<RuleFit> tally(const StepSample& steps, const std::vector<double>& responses) const {
    const std::vector<double> sums = bands_.weighted_sums(steps);
    std::vector<RuleFit> fits(bands_.bounds.size());
    std::vector<Bits> holding(fits.size(), Bits(steps.size(), true));
    for (std::size_t band = 0; band < fits.size(); ++band) {
      for (const BandBound& bound : bands_.bounds[band]) {
        const std::vector<double>& axis = sums.empty() ? steps.states()[bound.axis] : sums;
        const double end = written(bound).to_double();
        holding[band] &= bound.outward > 0 ? Bits::within(axis, -kNoBound, end) : Bits::within(axis, end, kNoBound);
      }
      fits[band].steps = holding[band].count();
    }
    for (std::size_t row = 0; row < responses.size(); ++row) {
      const std::size_t band = bands_.band_of(responses[row]);
      RuleFit& fit = fits[band];
      fit.correct += holding[band].test(row) ? 1 : 0;
      fit.mean_response += (responses[row] - fit.mean_response) / static_cast<double>(++fit.inferred);
    }
    return fits;
  }

 private:
  /// Rounded outwards, to a thousandth of its scale or of its band's width: bands at a set-point are very thin. States
  /// were scored as float32, and a trace's own values may lie that rounding further out.
  [[nodiscard]] static Rational written(const BandBound& bound) {
    const double slack = (std::abs(bound.value) + bound.magnitude) * std::numeric_limits<float>::epsilon();
    const double finest = bound.width > 0 ? std::min(bound.scale, bound.width) : bound.scale;
    const Rational unit = Rational::power_of_ten(Rational::of_decimal(finest).decimal_exponent() - 3);
    const Rational inward = Rational::of_binary(-bound.outward * bound.value - slack);
    return (inward / unit).floor() * unit * -bound.outward;
  }

  [[nodiscard]] Rule rule_of(std::size_t band) const {
    Rule rule{std::to_string(band)};
    std::vector<Formula> atoms;
    for (const BandBound& bound : bands_.bounds[band]) {
      rule.meta.push_back({fmt::format("scale{}", atoms.size()), Rational::of_decimal(bound.scale)});
      atoms.push_back(
          comparison({bands_.weights.empty() ? Linear::of(names_[bound.axis]) : sum_,
                      bound.outward > 0 ? Relation::kLessEqual : Relation::kGreaterEqual, Linear::of(written(bound))}));
    }
    // As a chain, a slab's long sum is written once.
    const bool is_chain = !bands_.weights.empty() && atoms.size() == 2;
    if (is_chain) atoms.front() = comparison({atoms.front().atom.right, Relation::kLessEqual, sum_});
    rule.formula = conjunction(std::move(atoms));
    if (is_chain) rule.formula.spelling = Formula::Spelling::kChain;
    return rule;
  }

  const Bands& bands_;
  const std::vector<std::string>& names_;
  Linear sum_;
};

Extraction write_program(const Dataset& data, const std::vector<Bands>& neurons, bool ranges) {
  std::vector<std::size_t> rows(data.rows());
  std::iota(rows.begin(), rows.end(), 0);
  const StepSample steps(data, rows);
  Extraction result{.neurons = std::vector<NeuronFit>(neurons.size()), .steps = data.rows()};
  Program& program = result.program;
  for (std::size_t s = 0; s < data.states.size(); ++s) {
    program.states.push_back({data.state_names[s], ranges ? recorded_range(data.states[s]) : Interval{}});
    add_moments(program.meta, fmt::format("centre{}", s), fmt::format("spread{}", s), Moments::of(steps.states()[s]));
  }
  for (const std::string& name : data.neuron_names) program.neurons.push_back({name});
  parallel_for(neurons.size(), [&](std::size_t n) {
    const Moments response = Moments::of(data.responses[n]);
    const BandWriter writer(neurons[n], data.state_names);
    writer.write(program.neurons[n]);
    add_moments(program.neurons[n].meta, "mean", "deviation", response);
    using Kind = NeuronFit::Kind;
    const bool says_nothing = std::ranges::all_of(neurons[n].bounds, [](const auto& band) { return band.empty(); });
    const Kind varying = says_nothing ? Kind::kUnexplained : Kind::kExplained;
    result.neurons[n] = {.kind = response.variance == 0 ? Kind::kDead : varying,
                         .variance = response.variance,
                         .rules = writer.tally(steps, data.responses[n])};
  });
  return result;
}

std::optional<double> promise_of(const Program& program, std::string_view key) {
  const std::optional<Rational> share = meta_number(program.meta, key);
  const bool has_shape = std::ranges::count(program.meta, "shape", &Meta::key) > 0;
  return share && has_shape ? std::optional(share->to_double()) : std::nullopt;
}

/// What a later trace is held against, to tell collapsed neurons and the one at fault.
void add_healthy_figures(const StepSample& steps, Program& program) {
  constexpr int kDigits = 4;
  std::vector<std::vector<double>> responses;
  for (std::size_t n = 0; n < program.neurons.size(); ++n) responses.push_back(steps.responses(n));
  const std::vector<double> slacks = mean_squared_slacks(program, responses);
  for (std::size_t n = 0; n < program.neurons.size(); ++n) {
    Neuron& neuron = program.neurons[n];
    if (neuron.rules.size() < 2) continue;
    std::vector<std::uint64_t> counts(neuron.rules.size());
    for (const std::size_t band : bands_of(neuron, responses[n])) ++counts[band];
    neuron.meta.push_back({std::string(kSlackKey), Rational::of_decimal(significant(slacks[n], kDigits))});
    neuron.meta.push_back(
        {std::string(kBandSpreadKey), Rational::of_decimal(significant(band_spread(counts), kDigits))});
  }
}

CalibratedExtraction calibrate_for_conflicts(const Dataset& data, CalibrationOptions options, bool ranges) {
  const EpisodeSplit split = split_episodes(data, options);
  SharedAxes fitted = fit_shared_axes(StepSample(data, split.fitting_rows), data.responses.size());
  const StepSample held_out(data, split.calibration_rows);
  const double margin = conformal_margin(fitted.depths(held_out), split, options.kept_share());
  for (Bands& bands : fitted.neurons) {
    for (std::vector<BandBound>& bounds : bands.bounds) widen(bounds, margin);
  }
  options.shape = RuleShape::kSlabs;
  options.block_length = split.block_length;
  CalibratedExtraction result{write_program(data, fitted.neurons, ranges),
                              {options, split.fitting_episodes, split.calibration_lengths.size(), margin}};
  Program& program = result.extraction.program;
  std::vector<Meta> settings{{"steps", Rational::of_count(data.rows())},
                             {std::string(kConflictRateKey), Rational::of_decimal(options.conflict_rate.value_or(0))},
                             {"shape", std::string("slabs")},
                             {"calibration_episodes", Rational::of_count(split.calibration_lengths.size())}};
  if (split.block_length) settings.push_back({"calibration_blocks", Rational::of_count(*split.block_length)});
  program.meta.insert(program.meta.begin(), settings.begin(), settings.end());
  std::ranges::copy(fitted.meta(), std::back_inserter(program.meta));
  add_healthy_figures(held_out, program);
  return result;
}

}  // namespace

std::optional<double> promised_coverage(const Program& program) { return promise_of(program, kCoverageKey); }

std::optional<double> promised_conflict_rate(const Program& program) { return promise_of(program, kConflictRateKey); }

bool suits_conflict_calibration(const Dataset& data) {
  constexpr std::size_t kLeastRows = 1000;
  constexpr std::ptrdiff_t kLeastVarying = 4;
  // A neuron that is seldom active gets no bands.
  const auto varies = [](const std::vector<double>& column) {
    return 10 * std::ranges::count(column, std::ranges::min(column)) < 8 * std::ssize(column);
  };
  const auto moves = [](const std::vector<float>& column) {
    return std::ranges::min(column) < std::ranges::max(column);
  };
  return data.rows() >= kLeastRows && std::ranges::count_if(data.responses, varies) >= kLeastVarying &&
         std::ranges::any_of(data.states, moves);
}

void CalibrationOptions::validate() const {
  if (!(coverage > 0 && coverage < 1))
    refuse("--coverage is a share above 0 and below 1, such as 0.95, not {}", coverage);
  if (conflict_rate && !(*conflict_rate > 0 && *conflict_rate < 1))
    refuse("--conflict-rate is a share above 0 and below 1, such as 0.05, not {}", *conflict_rate);
  if (block_length && *block_length == 0) refuse("--blocks is a number of steps, 1 or more");
}

CalibratedExtraction calibrate_program(const Dataset& data, const CalibrationOptions& options, bool ranges) {
  options.validate();
  if (options.conflict_rate) return calibrate_for_conflicts(data, options, ranges);
  const EpisodeSplit split = split_episodes(data, options);
  std::vector<Bands> neurons = fit_bands(StepSample(data, split.fitting_rows), data.responses.size(), options.shape);
  const std::vector<double> scores = joint_scores(neurons, StepSample(data, split.calibration_rows));
  // The margin is infinite if enough steps infer no bound at all. Any margin then keeps the promise.
  double margin = conformal_margin(scores, split, options.coverage);
  if (std::isinf(margin)) margin = 0;
  for (Bands& bands : neurons) {
    for (std::vector<BandBound>& bounds : bands.bounds) widen(bounds, margin);
  }

  CalibratedExtraction result{write_program(data, neurons, ranges),
                              {options, split.fitting_episodes, split.calibration_lengths.size(), margin}};
  std::vector<Meta> settings{{"steps", Rational::of_count(data.rows())},
                             {std::string(kCoverageKey), Rational::of_decimal(options.coverage)},
                             {"shape", std::string(options.shape == RuleShape::kSlabs ? "slabs" : "boxes")},
                             {"calibration_episodes", Rational::of_count(split.calibration_lengths.size())}};
  if (options.block_length) {
    settings.push_back({"calibration_blocks", Rational::of_count(*options.block_length)});
  } else {
    settings.push_back({"margin", Rational::of_decimal(margin)});
    settings.push_back({"longest_episode", Rational::of_count(std::ranges::max(split.calibration_lengths))});
  }
  std::vector<Meta>& meta = result.extraction.program.meta;
  meta.insert(meta.begin(), settings.begin(), settings.end());
  return result;
}

}  // namespace lpcheck
