#include "lib/monitor/reward_model.hpp"

#include <algorithm>
#include <array>
#include <cmath>

#include "lib/support/parallel.hpp"
#include "lib/support/simd.hpp"
#include "lib/support/statistics.hpp"

namespace lpcheck {
namespace {

using TermForm = RewardModel::Term::Form;

inline double value_of_form(TermForm form, double a, double b) {
  if (form == TermForm::kValue) return a;
  return form == TermForm::kProduct ? a * b : (a - b) * (a - b);
}

double inner(const std::vector<double>& a, const std::vector<double>& b) {
  std::array<double, 8> sums{};
  for_each_in_lanes<8>(a.size(), [&](std::size_t lane, std::size_t i) { sums[lane] += a[i] * b[i]; });
  double sum = 0;
  for (const double part : sums) sum += part;
  return sum;
}

/// Forward selection by orthogonal least squares (Chen, Billings and Luo, 1989). The chosen terms, and a constant
/// before them, are kept as an orthonormal basis, and each candidate keeps what that basis leaves of it.
class TermSelection {
 public:
  TermSelection(std::vector<std::vector<double>> centred, std::vector<double> rewards)
      : columns_(std::move(centred)), rewards_(std::move(rewards)), candidates_(columns_.size()) {
    for (std::size_t i = 0; i < columns_.size(); ++i) {
      candidates_[i].push_back({{TermForm::kValue, i, i}});
      for (std::size_t j = 0; j <= i; ++j) {
        candidates_[i].push_back({{TermForm::kProduct, i, j}});
        if (j < i) candidates_[i].push_back({{TermForm::kSquaredGap, i, j}});
      }
    }
    for_each_candidate([&](Candidate& candidate, const std::vector<double>& values) {
      candidate.square = candidate.square_left = inner(values, values);
      candidate.along_residual = inner(values, rewards_);
    });
    add_to_basis(std::vector<double>(rewards_.size(), 1));
  }

  /// False if no term is worth adding.
  bool add_best(double least_gain) {
    // What is left of a term that the basis nearly spans is rounding.
    constexpr double kLeastShareLeft = 1e-6;
    const Candidate* best = nullptr;
    for (const std::vector<Candidate>& row : candidates_) {
      for (const Candidate& candidate : row) {
        const double square = candidate.along_residual * candidate.along_residual;
        if (candidate.square_left <= kLeastShareLeft * candidate.square || square <= least_gain * candidate.square_left)
          continue;
        least_gain = square / candidate.square_left;
        best = &candidate;
      }
    }
    if (best == nullptr) return false;
    chosen_.push_back(best->term);
    std::vector<double> values(rewards_.size());
    evaluate(best->term, values);
    add_to_basis(std::move(values));
    return true;
  }

  /// Its terms name the columns by their own numbers.
  [[nodiscard]] RewardModel solve() const {
    std::vector<double> weights = reward_parts_;
    for (std::size_t k = weights.size(); k-- > 0;) {
      weights[k] /= term_parts_[k][k];
      for (std::size_t earlier = 0; earlier < k; ++earlier) weights[earlier] -= term_parts_[k][earlier] * weights[k];
    }
    RewardModel model{weights.front(), chosen_};
    for (std::size_t t = 0; t < chosen_.size(); ++t) model.terms[t].weight = weights[t + 1];
    return model;
  }

 private:
  struct Candidate {
    RewardModel::Term term;
    double square = 0;
    double square_left = 0;
    double along_residual = 0;
  };

  void evaluate(const RewardModel::Term& term, std::vector<double>& values) const {
    const TermForm form = term.form;
    std::ranges::transform(columns_[term.first], columns_[term.second], values.begin(),
                           [form](double a, double b) { return value_of_form(form, a, b); });
  }

  template <typename Visit>
  void for_each_candidate(const Visit& visit) {
    parallel_for(candidates_.size(), [&](std::size_t i) {
      std::vector<double> values(rewards_.size());
      for (Candidate& candidate : candidates_[i]) {
        evaluate(candidate.term, values);
        visit(candidate, values);
      }
    });
  }

  void add_to_basis(std::vector<double> values) {
    std::vector<double>& parts = term_parts_.emplace_back();
    for (const std::vector<double>& axis : basis_) {
      const double part = parts.emplace_back(inner(values, axis));
      for (std::size_t row = 0; row < values.size(); ++row) values[row] -= part * axis[row];
    }
    const double length = parts.emplace_back(std::sqrt(inner(values, values)));
    for (double& value : values) value /= length;
    const double reward_part = reward_parts_.emplace_back(inner(values, rewards_));
    for_each_candidate([&](Candidate& candidate, const std::vector<double>& own) {
      const double part = inner(own, values);
      candidate.square_left -= part * part;
      candidate.along_residual -= part * reward_part;
    });
    basis_.push_back(std::move(values));
  }

  std::vector<std::vector<double>> columns_;
  std::vector<double> rewards_;
  /// By their first column.
  std::vector<std::vector<Candidate>> candidates_;
  std::vector<RewardModel::Term> chosen_;
  std::vector<std::vector<double>> basis_;
  /// Along each axis of the basis: the constant's and each chosen term's parts, and the rewards'.
  std::vector<std::vector<double>> term_parts_;
  std::vector<double> reward_parts_;
};

}  // namespace

double RewardModel::polynomial(std::span<const double> values) const {
  double sum = constant;
  for (const Term& term : terms) {
    sum += term.weight *
           value_of_form(term.form, values[term.first] - term.first_centre, values[term.second] - term.second_centre);
  }
  return sum;
}

double RewardModel::clipped(double polynomial) const {
  return std::isnan(polynomial) ? low : std::clamp(polynomial, low, high);
}

RewardModel fit_reward_terms(std::vector<std::vector<double>> columns, std::span<const std::size_t> positions,
                             std::vector<double> rewards) {
  constexpr std::size_t kMostTerms = 12;
  constexpr double kLeastShareExplained = 1e-4;
  const Moments reward = Moments::of(rewards);
  if (reward.variance == 0) return {reward.mean};
  const double least_gain = kLeastShareExplained * reward.variance * static_cast<double>(rewards.size());
  std::vector<double> centres;
  for (std::vector<double>& column : columns) {
    const double centre = centres.emplace_back(Moments::of(column).mean);
    for (double& value : column) value -= centre;
  }
  TermSelection selection(std::move(columns), std::move(rewards));
  for (std::size_t t = 0; t < kMostTerms && selection.add_best(least_gain);) ++t;
  RewardModel model = selection.solve();
  for (RewardModel::Term& term : model.terms)
    term = {term.form,           positions[term.first], positions[term.second],
            centres[term.first], centres[term.second],  term.weight};
  return model;
}

}  // namespace lpcheck
