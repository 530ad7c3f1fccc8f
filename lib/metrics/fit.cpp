#include "lib/metrics/fit.hpp"

#include <algorithm>
#include <array>

namespace lpcheck {
namespace {

constexpr std::size_t kInformationResamples = 200;

std::optional<double> mean_of_defined(std::span<const std::optional<double>> values) {
  double sum = 0;
  double count = 0;
  for (const std::optional<double>& value : values) {
    sum += value.value_or(0);
    count += value ? 1 : 0;
  }
  return count > 0 ? std::optional(sum / count) : std::nullopt;
}

class FitMeasures {
 public:
  FitMeasures(const Program& program, const FitSums& sums)
      : program_(program), sums_(sums), numbering_(program), layout_(count_layout(program)) {}

  [[nodiscard]] Fit measure(ResamplingSeed seed) const {
    Fit fit{.neurons = std::vector<NeuronMeasures>(layout_.neurons)};
    finish_moments(fit, seed);
    if (!sums_.counts.empty()) finish_information(fit, seed);
    return fit;
  }

 private:
  /// Each neuron's variance, then each neuron's r2, from the steps, sum and sum of squares of each rule.
  [[nodiscard]] std::vector<std::optional<double>> by_neuron(std::span<const double> sums) const {
    std::vector<std::optional<double>> measures(2 * layout_.neurons);
    for (std::size_t n = 0; n < layout_.neurons; ++n) {
      std::array<double, 3> all{};
      double within = 0;
      std::vector<std::optional<double>> variances;
      for (RuleNumber r = numbering_.first_rule(n); r < numbering_.first_rule(n + 1); ++r) {
        const std::span<const double> own = sums.subspan(std::size_t{3} * r, 3);
        if (own[0] == 0) continue;
        const double error = std::max(0.0, own[2] - own[1] * own[1] / own[0]);
        within += error;
        variances.emplace_back(error / own[0]);
        std::ranges::transform(all, own, all.begin(), std::plus());
      }
      measures[n] = mean_of_defined(variances);
      const double total = all[2] - all[1] * all[1] / all[0];
      if (total > 1e-14 * all[2]) measures[layout_.neurons + n] = std::max(0.0, 1 - within / total);
    }
    return measures;
  }

  void finish_moments(Fit& fit, ResamplingSeed seed) const {
    std::vector<std::vector<double>> units;
    std::vector<double> total(3 * layout_.rules);
    for (const std::vector<FitSums::Moments>& group : sums_.moments) {
      std::vector<double>& sums = units.emplace_back();
      for (const auto& [steps, sum, squares] : group) {
        sums.insert(sums.end(), {static_cast<double>(steps), static_cast<double>(sum) / FitSums::kOne,
                                 static_cast<double>(squares) / (FitSums::kOne * FitSums::kOne)});
      }
      std::ranges::transform(total, sums, total.begin(), std::plus());
    }
    const auto overall = [&](std::span<const double> sums) {
      const auto measures = by_neuron(sums);
      return std::vector{mean_of_defined(std::span(measures).first(layout_.neurons)),
                         mean_of_defined(std::span(measures).last(layout_.neurons))};
    };
    const std::vector<Estimate> estimates = bootstrap(units, overall, seed);
    fit.variance = estimates[0];
    fit.r2 = estimates[1];
    const auto measures = by_neuron(total);
    for (std::size_t n = 0; n < layout_.neurons; ++n) fit.neurons[n] = {measures[n], measures[layout_.neurons + n]};
  }

  void finish_information(Fit& fit, ResamplingSeed seed) const {
    const auto all_measures = [&](std::span<const double> counts) {
      const Disentanglement found = disentanglement_of(layout_, counts);
      std::vector<std::optional<double>> measures{found.mig, found.modularity};
      for (std::size_t n = 0; n < layout_.neurons; ++n) {
        const auto own = std::span(found.gaps).subspan(numbering_.first_rule(n), program_.neurons[n].rules.size());
        measures.insert(measures.end(), {mean_of_defined(own), found.modularities[n]});
      }
      return measures;
    };
    const std::vector<Estimate> estimates = bootstrap(sums_.counts, all_measures, seed, kInformationResamples);
    fit.mig = estimates[0];
    fit.modularity = estimates[1];
    for (std::size_t n = 0; n < layout_.neurons; ++n) {
      fit.neurons[n].mig = estimates[2 + 2 * n].value;
      fit.neurons[n].modularity = estimates[3 + 2 * n].value;
    }
  }

  const Program& program_;
  const FitSums& sums_;
  Interpreter numbering_;
  CountLayout layout_;
};

}  // namespace

Fit measure_fit(const Program& program, const FitSums& sums, ResamplingSeed seed) {
  return FitMeasures(program, sums).measure(seed);
}

}  // namespace lpcheck
