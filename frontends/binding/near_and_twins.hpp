#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "frontends/binding/binder.hpp"
#include "solver/verify/bound_requirements.hpp"

namespace lpcheck {

/// The twins whose values are among these variables.
std::vector<Twin> twins_among(std::span<const std::string> variables, const Definitions& definitions);

/// Binds what requirements say with `near` and with twins. Both are measured in a log's standard deviations. Its
/// arguments must outlive it.
class NearAndTwins {
 public:
  /// `bound` has its network and its states. The trace may be null.
  NearAndTwins(const ProgramFile& file, const NetworkRequest& request, const BoundRequirements& bound,
               const Definitions& definitions, const Trace* trace)
      : file_(file), request_(request), bound_(bound), definitions_(definitions), trace_(trace) {}

  [[nodiscard]] std::vector<std::string> with_those_of_twins(std::vector<std::string> names) const;
  /// With the original's names in place of the twins'. It only serves to check how the actions are used.
  [[nodiscard]] Formula of_the_original(const Formula& formula) const;
  /// Gives a requirement its twins and, if it has a radius, its neighbourhood and the box around that.
  void bind(const std::optional<Rational>& radius, BoundRequirement& requirement);
  /// Of the states that were left where they are, if there were any.
  [[nodiscard]] const std::optional<std::string>& caution() const { return caution_; }

 private:
  /// `subject` is what needs them.
  const std::vector<double>& deviations(const std::string& subject);
  void require_variation(std::string_view consequence);
  void bind_twins(BoundRequirement& requirement);
  void bind_near(const Rational& radius, BoundRequirement& requirement);

  const ProgramFile& file_;
  const NetworkRequest& request_;
  const BoundRequirements& bound_;
  const Definitions& definitions_;
  const Trace* trace_;
  std::optional<std::vector<double>> deviations_;
  std::optional<Box> extent_;
  std::optional<std::string> caution_;
  /// By the names of their twins.
  std::map<std::vector<std::string>, std::shared_ptr<const TwinNetwork>> networks_;
};

}  // namespace lpcheck
