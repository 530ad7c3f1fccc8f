#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <string>

#include "lpcheck/program.hpp"

namespace lpcheck::api {

struct MonitorOptions {
  double false_alarms_per_hour = 1;
  /// The seconds from one step to the next.
  double period = 0.02;
};

/// The test of the command `monitor`, inside a control loop. A step allocates nothing, takes no lock and makes no
/// system call. Use one for each robot.
class LPCHECK_PUBLIC Monitor {
 public:
  explicit Monitor(const Program& program, const MonitorOptions& options = {});
  ~Monitor();
  Monitor(Monitor&& other) noexcept;
  Monitor& operator=(Monitor&& other) noexcept;

  /// True while the robot seems changed, and for a value that is not finite. It takes a response for each neuron and a
  /// value for each of Program::states(); another number is an Error. To judge the responses alone, leave the state out
  /// at every step.
  bool step(std::span<const double> responses, std::span<const double> state = {});
  bool step(std::span<const float> responses, std::span<const float> state = {});
  /// Forgets all steps. The command does not do so between episodes.
  void reset();

  /// Of the last step.
  [[nodiscard]] double score() const;
  /// From 0 to 1: how near the last step was to an alarm.
  [[nodiscard]] double evidence() const;
  /// The steps since the change seems to have begun, the last one included; 0 without an alarm.
  [[nodiscard]] std::uint64_t age() const;
  /// Set if the program cannot assure the rate that was asked for, as when its calibration is too short.
  [[nodiscard]] std::optional<std::string> warning() const;

 private:
  struct Memory;
  std::unique_ptr<Memory> memory_;
};

}  // namespace lpcheck::api
