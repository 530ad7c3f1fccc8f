#pragma once

#include <array>
#include <optional>
#include <string>
#include <vector>

#include "lib/model/bound_inputs.hpp"
#include "lib/trace/trace.hpp"
#include "lib/train/simulator.hpp"

namespace lpcheck {

/// Where a job that learns from a policy gets its steps: fresh episodes of a simulator or, where there is none, a
/// trace. What it learns from, what it chooses among its results by, and what it reports on are kept apart.
class StepSource {
 public:
  enum class Use : std::uint8_t {
    kTraining,
    kScreening,  ///< the first few of the next, to tell quickly which of several policies is worth judging
    kChoosing,
    kFittingRules,  ///< for the final report, which scores those rules on the next
    kReporting,
  };

  /// `episodes` are those of one draw.
  StepSource(Task simulator, Binding binding, std::size_t episodes, std::uint64_t seed);
  StepSource(const Trace& trace, const BoundInputs& policy);

  /// Null for a trace.
  [[nodiscard]] const Task* simulator() const { return simulator_ ? &*simulator_ : nullptr; }
  [[nodiscard]] bool tells_failures() const { return simulator_ && simulator_->robot; }
  /// The task's or the trace's.
  [[nodiscard]] const std::string& name() const { return name_; }
  [[nodiscard]] const std::vector<std::string>& state_names() const { return state_names_; }
  [[nodiscard]] const Binding& binding() const { return binding_; }
  /// How a trace's states feed the policy, as an `observe` line would have it.
  [[nodiscard]] const std::string& observation() const { return observation_; }
  [[nodiscard]] const std::vector<std::string>& notes() const { return notes_; }

  /// Each round of training has other starts. A trace gives the same steps, whoever drives.
  template <typename Driver>
  [[nodiscard]] Steps steps(const Driver& driver, Use use, std::size_t round = 0) const {
    return simulator_ ? run_episodes(*simulator_, driver, plan(use, round)) : recorded(use);
  }

 private:
  [[nodiscard]] EpisodePlan plan(Use use, std::size_t round) const;
  [[nodiscard]] const Steps& recorded(Use use) const;

  std::optional<Task> simulator_;
  std::size_t episodes_ = 0;
  std::uint64_t seed_ = 0;
  std::string name_;
  std::vector<std::string> state_names_;
  Binding binding_;
  std::string observation_;
  std::vector<std::string> notes_;
  /// Of a trace: three fifths of its episodes to train on, a fifth to choose by, and a fifth to report on.
  std::array<Steps, 3> parts_;
};

/// 0 without any.
double mean_return_of(const std::vector<double>& returns);

/// What is kept of a trace with more steps than are worth their memory.
enum class Thinning : bool { kEven, kKeepFirst };
/// Each step has the number of its episode, and no observation.
Steps states_of(const Trace& trace, const std::vector<std::string>& names, std::vector<std::string>& notes,
                Thinning thinning);

/// The states, and any responses or other numbered columns, as a table in memory.
std::shared_ptr<Table> as_table(const std::string& name, std::vector<std::string> state_names, const Steps& steps,
                                const Rows& responses = {}, std::string_view prefix = "z");

}  // namespace lpcheck
