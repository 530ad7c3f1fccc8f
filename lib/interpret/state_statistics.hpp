#pragma once

#include <map>
#include <string>
#include <string_view>

#include "lib/logic/program.hpp"

namespace lpcheck {

/// The mean and the standard deviation that a calibrated program stores for each state. Other programs have none.
class StateStatistics {
 public:
  explicit StateStatistics(const Program& program);

  [[nodiscard]] std::optional<double> centre(const std::string& state) const { return find(centres_, state); }
  [[nodiscard]] std::optional<double> spread(const std::string& state) const { return find(spreads_, state); }

 private:
  using ByState = std::map<std::string, double>;
  static std::optional<double> find(const ByState& values, const std::string& state);

  ByState centres_;
  ByState spreads_;
};

}  // namespace lpcheck
