#include "lpcheck/monitor.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "frontends/cpp/access.hpp"
#include "lib/monitor/detector.hpp"

namespace lpcheck::api {

struct Monitor::Memory {
  Memory(const ProgramFile& file, const AlarmRate& rate)
      : detector(file.program, file.name, rate),
        responses(detector.rules().neurons()),
        state(detector.rules().states().size()) {}

  void require_sizes(std::size_t response_count, std::size_t state_count) const {
    if (response_count == responses.size() &&
        (state_count == state.size() || (state_count == 0 && detector.reference())))
      return;
    throw Error(fmt::format("expected {} responses and {} states, found {} and {}", responses.size(), state.size(),
                            response_count, state_count));
  }

  Detector detector;
  /// Room for floats as doubles.
  std::vector<double> responses;
  std::vector<double> state;
  SequentialTest test;
  double score = 0;
  double evidence = 0;
};

Monitor::Monitor(const Program& program, const MonitorOptions& options)
    : memory_(with_public_errors([&] {
        const ProgramFile& file = Access::data(program).file;
        require_interpreter(file.program, file.name);
        return std::make_unique<Memory>(file, AlarmRate{options.false_alarms_per_hour, options.period});
      })) {}

Monitor::~Monitor() = default;
Monitor::Monitor(Monitor&& other) noexcept = default;
Monitor& Monitor::operator=(Monitor&& other) noexcept = default;

bool Monitor::step(std::span<const double> responses, std::span<const double> state) {
  Memory& memory = *memory_;
  memory.require_sizes(responses.size(), state.size());
  const TestSettings& settings = memory.detector.settings(!state.empty());
  const double print = fingerprint(responses, state);
  memory.score = std::isfinite(print) ? memory.detector.score(responses, state) : HUGE_VAL;
  memory.test.step(settings, memory.score, print);
  memory.evidence = memory.test.evidence(settings);
  return memory.test.alarm().has_value();
}

bool Monitor::step(std::span<const float> responses, std::span<const float> state) {
  memory_->require_sizes(responses.size(), state.size());
  std::ranges::copy(responses, memory_->responses.begin());
  std::ranges::copy(state, memory_->state.begin());
  return step(memory_->responses, std::span(memory_->state).first(state.size()));
}

void Monitor::reset() {
  memory_->test = {};
  memory_->score = memory_->evidence = 0;
}

double Monitor::score() const { return memory_->score; }
double Monitor::evidence() const { return memory_->evidence; }
std::uint64_t Monitor::age() const { return memory_->test.age_of_change(); }
std::optional<std::string> Monitor::warning() const { return memory_->detector.shortfall(); }

}  // namespace lpcheck::api
