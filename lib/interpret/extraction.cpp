#include "lib/interpret/extraction.hpp"

#include <algorithm>
#include <cmath>
#include <limits>

#include "lib/support/error.hpp"
#include "lib/support/extremes.hpp"
#include "lib/support/limits.hpp"
#include "lib/support/parallel.hpp"
#include "lib/support/simd.hpp"
#include "lib/support/statistics.hpp"
#include "lib/tree/classification.hpp"
#include "lib/tree/regression.hpp"

namespace lpcheck {
namespace {

constexpr TreeOptions kInterpreterTree{.max_depth = 3, .min_leaf = 0.01, .alpha = 0.01};

struct Cut {
  double high;
  std::size_t rule;
};

Meta figure(std::string_view key, double value) { return {std::string(key), Rational::of_decimal(value).rounded(4)}; }

double ratio(std::uint64_t part, std::uint64_t whole) { return static_cast<double>(part) / static_cast<double>(whole); }

class NeuronExtractor {
 public:
  NeuronExtractor(const std::vector<std::string>& state_names, std::vector<double> responses, Neuron& neuron,
                  NeuronFit& fit)
      : state_names_(state_names), responses_(std::move(responses)), neuron_(neuron), fit_(fit) {}

  /// The regression whose result finish() needs.
  RegressionTask prepare(const ExtractionOptions& options) {
    const auto [low, high] = extremes_of(responses_);
    is_dead_ = low == high;
    fit_.variance = Moments::of(responses_).variance;
    TreeOptions tree_options = options.tree;
    if (options.relative_alpha && fit_.variance > 0) {
      // The trees' tolerances are absolute too. A power of two brings the range near 2 without rounding anything.
      scale_ = std::ldexp(1.0, -std::ilogb(std::nextafter(high - low, 0)));
      for (double& response : responses_) response *= scale_;
      tree_options.alpha *= fit_.variance * scale_ * scale_;
    }
    return {responses_, tree_options};
  }

  void finish(const Regression& fitted) {
    // Freed at the end, their room serves the next neuron's fit.
    const std::vector<double> responses = std::move(responses_);
    const auto& [tree, labels] = fitted;
    std::vector<Formula> path;
    add_rules(tree, path);

    add_cuts(fit_classification({responses.begin(), responses.end()}, labels, kInterpreterTree),
             std::numeric_limits<double>::infinity());
    count_inferences(responses, labels);
    add_whens();

    using Kind = NeuronFit::Kind;
    fit_.kind = is_dead_ ? Kind::kDead : tree.is_leaf() ? Kind::kUnexplained : Kind::kExplained;
    if (tree.risk > 0) fit_.r2 = 1 - leaf_risk_ / tree.risk;
    add_figures(tree.rows);
  }

 private:
  void add_rules(const Tree& node, std::vector<Formula>& path) {
    if (node.is_leaf()) {
      Formula formula = conjunction(path);
      if (!path.empty()) formula.spelling = Formula::Spelling::kPaper;
      neuron_.rules.push_back({std::to_string(neuron_.rules.size()), std::move(formula)});
      fit_.rules.push_back({.steps = node.rows, .mean_response = node.value / scale_});
      leaf_risk_ += node.risk;
    }
    for (std::size_t side = 0; side < node.children.size(); ++side) {
      path.push_back(comparison(state_names_[node.feature], side == 0 ? Relation::kLessEqual : Relation::kGreater,
                                Rational::of_decimal(node.threshold)));
      path.back().spelling = Formula::Spelling::kPaper;
      add_rules(node.children[side], path);
      path.pop_back();
    }
  }

  void add_cuts(const Tree& node, double high) {
    if (!node.is_leaf()) {
      add_cuts(node.children[0], node.threshold);
      add_cuts(node.children[1], high);
      return;
    }
    const auto rule = static_cast<std::size_t>(node.value);
    if (!cuts_.empty() && cuts_.back().rule == rule) cuts_.pop_back();
    cuts_.push_back({high, rule});
  }

  void count_inferences(std::span<const double> responses, std::span<const std::uint32_t> labels) {
    double low = -std::numeric_limits<double>::infinity();
    for (const Cut& cut : cuts_) {
      const auto [inferred, correct] = with_widest_vectors([=] {
        std::pair<std::uint64_t, std::uint64_t> counts;
        for (std::size_t row = 0; row < responses.size(); ++row) {
          const std::uint64_t inside = (responses[row] > low ? 1U : 0U) & (responses[row] <= cut.high ? 1U : 0U);
          counts.first += inside;
          counts.second += inside & (labels[row] == cut.rule ? 1U : 0U);
        }
        return counts;
      });
      fit_.rules[cut.rule].inferred += inferred;
      fit_.rules[cut.rule].correct += correct;
      low = cut.high;
    }
  }

  void add_whens() {
    Interval next;
    for (const Cut& cut : cuts_) {
      When& when = neuron_.whens.emplace_back(When{next, cut.rule});
      if (std::isinf(cut.high)) break;
      const Rational end = Rational::of_decimal(cut.high / scale_);
      when.response.high = Bound{end, true};
      next.low = Bound{end, false};
    }
  }

  void add_figures(std::size_t steps) {
    if (fit_.r2) neuron_.meta.push_back(figure(kR2Key, *fit_.r2));
    for (std::size_t r = 0; r < fit_.rules.size(); ++r) {
      const RuleFit& rule = fit_.rules[r];
      std::vector<Meta>& meta = neuron_.rules[r].meta;
      meta.push_back(figure(kSupportKey, ratio(rule.steps, steps)));
      if (rule.inferred > 0) meta.push_back(figure(kPrecisionKey, ratio(rule.correct, rule.inferred)));
    }
  }

  const std::vector<std::string>& state_names_;
  std::vector<double> responses_;
  Neuron& neuron_;
  NeuronFit& fit_;
  bool is_dead_ = false;
  double scale_ = 1;
  double leaf_risk_ = 0;
  std::vector<Cut> cuts_;
};

}  // namespace

Interval recorded_range(const std::vector<float>& values) {
  constexpr float kFar = std::numeric_limits<float>::max();
  const auto outward = [](float end, int direction) {
    if (end == 0) return Bound{0};
    const Rational beyond = Rational::of_binary(std::nextafter(end, static_cast<float>(direction) * kFar)) * direction;
    const Rational unit = Rational::power_of_ten(beyond.decimal_exponent() - 3);
    return Bound{-(-beyond / unit).floor() * unit * direction};
  };
  const auto [low, high] = std::ranges::minmax(values);
  return {outward(low, -1), outward(high, 1)};
}

void ExtractionOptions::validate() const {
  if (tree.max_depth < 1 || tree.max_depth > limits::kTreeDepth) {
    refuse("--max-depth must be from 1 to {}", limits::kTreeDepth);
  }
  if (!(tree.min_leaf >= 0 && tree.min_leaf < 1)) refuse("--min-leaf is a share of the steps: at least 0 and below 1");
  if (!(tree.alpha >= 0 && std::isfinite(tree.alpha))) refuse("--ccp-alpha must be a finite number, 0 or more");
}

Extraction extract_program(Dataset data, const ExtractionOptions& options) {
  options.validate();
  Extraction result{.neurons = std::vector<NeuronFit>(data.neuron_names.size()), .steps = data.rows()};
  Program& program = result.program;
  for (std::size_t s = 0; s < data.states.size(); ++s) {
    program.states.push_back({data.state_names[s], options.ranges ? recorded_range(data.states[s]) : Interval{}});
  }
  for (const std::string& name : data.neuron_names) program.neurons.push_back({name});
  const Features features(std::move(data.states));
  std::vector<NeuronExtractor> extractors;
  for (std::size_t n = 0; n < program.neurons.size(); ++n)
    extractors.emplace_back(data.state_names, std::move(data.responses[n]), program.neurons[n], result.neurons[n]);
  std::vector<RegressionTask> tasks(extractors.size());
  parallel_for(tasks.size(), [&](std::size_t n) { tasks[n] = extractors[n].prepare(options); });
  fit_regressions(features, tasks, [&](std::size_t n, const Regression& fitted) { extractors[n].finish(fitted); });
  return result;
}

}  // namespace lpcheck
