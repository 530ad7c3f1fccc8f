#pragma once

#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "lib/monitor/reference.hpp"
#include "lib/monitor/scorer.hpp"

namespace lpcheck {

/// A program's score and the settings of its test, for one rate of false alarms. The command, the C++ interface and the
/// exported C all take them from here. Any number of threads may use it at once.
class Detector {
 public:
  /// What a step's score is.
  enum class Basis : std::uint8_t {
    kDistance,       ///< its distance from the program's reference
    kPromisedRules,  ///< how far it is outside rules that promise a coverage, in a program without a reference
    kPlainRules,     ///< the same without a promise, so there is no limit, and every step outside them alarms
  };

  /// `burst_steps` is for kPromisedRules; by default it is the length of the calibration's episodes or blocks. Meta out
  /// of range is an InputError that names `file`.
  Detector(const Program& program, std::string_view file, const AlarmRate& rate,
           std::optional<std::uint64_t> burst_steps = std::nullopt);

  [[nodiscard]] Basis basis() const { return basis_; }
  [[nodiscard]] const AlarmRate& rate() const { return rate_; }
  [[nodiscard]] const StepScorer& rules() const { return rules_; }
  /// One less the coverage, if the rules promise any.
  [[nodiscard]] std::optional<double> outside_share() const { return outside_share_; }
  /// It is set for kDistance, and only then is there a distance.
  [[nodiscard]] const std::optional<Reference>& reference() const { return reference_; }
  [[nodiscard]] const Distance& distance(bool has_states) const { return distances_.at(has_states ? 1 : 0); }
  [[nodiscard]] const TestSettings& settings(bool has_states) const {
    return has_states ? with_states_ : of_responses_;
  }

  /// It allocates nothing. `state` may be empty only for kDistance.
  [[nodiscard]] double score(std::span<const double> responses, std::span<const double> state) const;

  /// The least rate of false alarms that the reference is long enough for.
  [[nodiscard]] std::optional<double> supported_rate() const;
  /// Why the rate that was asked for is not assured, as a sentence about the program.
  [[nodiscard]] std::optional<std::string> shortfall() const;

 private:
  AlarmRate rate_;
  StepScorer rules_;
  std::optional<double> outside_share_;
  std::optional<Reference> reference_;
  std::vector<Distance> distances_;
  Basis basis_ = Basis::kPlainRules;
  TestSettings with_states_;
  TestSettings of_responses_;
};

}  // namespace lpcheck
