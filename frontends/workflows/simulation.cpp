#include "frontends/workflows/simulation.hpp"

#include <algorithm>
#include <cmath>

#include "frontends/binding/robot/robot_binding.hpp"
#include "frontends/io/stored_path.hpp"
#include "frontends/workflows/cluster.hpp"
#include "grammar/names.hpp"
#include "grammar/parser.hpp"
#include "grammar/printer.hpp"
#include "grammar/requirement.hpp"
#include "grammar/robot.hpp"
#include "lib/support/deadline.hpp"
#include "lib/support/error.hpp"
#include "lib/support/text.hpp"

namespace lpcheck {
namespace {

TestPlan plan_for(const RobotPlant& plant, const SimulationRequest& request) {
  constexpr std::size_t kMostRuns = 1'000'000;
  if (const std::size_t runs = request.runs.value_or(1); runs == 0 || runs > kMostRuns)
    refuse("--runs is from 1 to {}", with_commas(kMostRuns));
  if (request.wants_envelopes && std::ranges::none_of(plant.space, &VariedParameter::varies))
    refuse("--envelope is over what is varied, and {} varies nothing", plant.file);
  TestPlan plan{plant.space, !plant.noises.empty(), {}, request.runs, request.seed, request.wants_envelopes};
  for (const RobotRequirement& each : plant.requirements) plan.allowed_rates.push_back(each.allowed_rate);
  return plan;
}

TestResults run_tests(const Simulate& measure, const RobotDriver& driver, TestPlan plan,
                      const SimulationRequest& request) {
  constexpr double kQuietSeconds = 1;
  constexpr std::size_t kLargestBatchOnCluster = 16384;
  const std::shared_ptr<const std::atomic<bool>> interrupted =
      request.catch_interrupt ? request.catch_interrupt() : nullptr;
  const Deadline deadline(request.timeout.value_or(HUGE_VAL));
  const Deadline quiet(kQuietSeconds);
  plan.must_stop = [&] { return (interrupted && *interrupted) || deadline.passed(); };
  if (measure) plan.largest_batch = kLargestBatchOnCluster;
  bool is_line_open = false;
  plan.progress = [&](const std::string& doing, std::size_t done, std::size_t total) {
    if (!request.progress || !quiet.passed() || (done == total && !is_line_open)) return;
    request.progress(fmt::format("{}: {} of {}", doing, with_commas(done), counted(total, "run")), done, total);
    is_line_open = done < total;
  };
  const Simulate stoppable = [&](std::span<const Scenario> batch) { return driver.run(batch, plan.must_stop); };
  TestResults results = test_requirements(
      plan, [&](std::span<const Scenario> batch) { return driver.run(batch); }, measure ? measure : stoppable);
  if (is_line_open) request.progress("stopped", 1, 1);
  return results;
}

std::string envelope_text(const SimulationResult& result, std::size_t r) {
  const SafeEnvelope& envelope = result.requirements[r].envelope.value();
  const Formula rule = result.envelope_rule(r);
  const std::string outside =
      rule.kind == Formula::Kind::kTrue ? "" : fmt::format("  outside: {}\n", print(negation(rule)));
  return fmt::format("neuron {} {{\n  meta runs = {}\n  meta failures = {}\n  meta upper = {:.6f}\n  safe: {}\n{}}}\n",
                     print_name(result.plant().requirements[r].name), envelope.rate.runs, envelope.rate.failures,
                     std::ceil(envelope.rate.upper * 1e6) / 1e6, print(rule), outside);
}

}  // namespace

Status SimulationResult::status_of(std::size_t requirement) const {
  switch (requirements[requirement].verdict) {
    case RequirementTest::Verdict::kObserved: return Status::kPass;
    case RequirementTest::Verdict::kRefuted: return Status::kFail;
    case RequirementTest::Verdict::kUnknown: break;
  }
  return Status::kUndecided;
}

Status SimulationResult::status() const {
  Status all = Status::kPass;
  for (std::size_t r = 0; r < requirements.size(); ++r)
    all = worse(worse(all, status_of(r)), wants_envelopes && !has_envelope(r) ? Status::kUndecided : Status::kPass);
  return all;
}

Formula SimulationResult::envelope_rule(std::size_t requirement) const {
  const ScenarioSpace& part = requirements[requirement].envelope.value().part;
  Box box;
  for (std::size_t p = 0; p < part.size(); ++p) {
    const auto bound = [](double own, double whole) {
      return own == whole ? std::nullopt : std::optional(Bound{Rational::of_decimal(own)});
    };
    const Interval side{bound(part[p].low, plant().space[p].low), bound(part[p].high, plant().space[p].high)};
    if (side.low || side.high) box.intersect(part[p].name, side);
  }
  std::vector<std::string> order;
  for (const VariedParameter& each : part) order.push_back(each.name);
  return box.to_formula(order);
}

std::optional<ProgramFile> robot_for(const ProgramFile& specification, const EnvironmentRequest& environment) {
  if (has_model(specification.program)) {
    const std::optional<ProgramFile> other = environment.robot();
    if (environment.named && !(other && other->program == specification.program))
      refuse("{} has a plant of its own; leave --env out, or give a file that has only requirements",
             specification.name);
    return specification;
  }
  const std::vector<Requirement> all = read_requirements(specification.program, specification.name);
  const bool is_about_runs = std::ranges::any_of(all, [](const Requirement& each) { return each.timing.has_value(); });
  if (!is_about_runs || !statements_of(specification.program, "plant").empty()) return std::nullopt;
  std::optional<ProgramFile> robot = environment.robot();
  for (const char* keyword : {"start", "observe", "let"}) {
    for (const Statement* line : statements_of(specification.program, keyword)) {
      if (robot)
        refuse("{}:{}: this line would not reach {}; move it there", specification.name, line->source.line,
               robot->name);
    }
  }
  return robot;
}

SimulationResult verify_by_simulation(const ProgramFile& robot, const ProgramFile& specification,
                                      const PolicyFile* policy, const SimulationRequest& request) {
  SimulationResult result{.specification = specification.name,
                          .task = bind_robot(robot, policy, &specification),
                          .wants_envelopes = request.wants_envelopes};
  SimulatorLog::note(result.task);
  const RobotPlant& plant = result.plant();
  if (plant.requirements.empty())
    refuse("{}: the file has no requirement; write one as in \"require stands: always qpos[2] >= 0.2\"",
           specification.name);
  if (policy == nullptr && plant.uses_action) refuse("{} needs actions; give --policy", robot.name);
  if (policy != nullptr && !plant.uses_action)
    refuse("{}: ctrl does not depend on a, so {} would have no effect", robot.name, policy->name);
  if (policy != nullptr) result.binding = bind_to_task(*policy, result.task);

  const Policy* actor = policy != nullptr ? &policy->policy : nullptr;
  const RobotDriver driver(result.task, actor);
  static_cast<TestResults&>(result) =
      run_tests(on_cluster(robot, specification, result.task, actor), driver, plan_for(plant, request), request);
  for (std::size_t r = 0; r < result.requirements.size(); ++r) {
    const std::optional<Scenario>& failing = result.requirements[r].failing;
    const std::optional<ReplayedRun>& replayed =
        result.replays.emplace_back(failing ? std::optional(driver.replay(*failing, r)) : std::nullopt);
    if (replayed && !replayed->failed_at) throw SelfCheckError("a run that failed does not fail when it is replayed");
  }
  return result;
}

Program envelope_program(const SimulationResult& result) {
  const SimulatorVersion& simulator = result.task.simulator.value();
  std::string text = fmt::format(
      "# Where the robot seldom fails. With 95% confidence, at most the share `upper` of uniformly drawn runs within "
      "`safe` fail.\n"
      "# That is an average, and single runs within it may still fail.\n"
      "format 2\nmeta robot = {}\nmeta simulator = {}\n",
      quote(stored_path(result.plant().file)), quote(simulator.name + ' ' + simulator.version));
  if (result.binding) text += fmt::format("meta policy = {}\n", quote(stored_path(result.binding->policy)));
  for (const auto& [name, low, high] : result.plant().space)
    text += fmt::format("state {} in [{}, {}]\n", print_name(name), low, high);
  for (std::size_t r = 0; r < result.requirements.size(); ++r) {
    if (result.has_envelope(r)) text += envelope_text(result, r);
  }
  Program program = parse_program(text, "the envelope");
  keep_open(program);
  return program;
}

void record_failing_runs(const SimulationResult& result, RecordSink& sink) {
  const RobotPlant& plant = result.plant();
  std::vector<std::string> columns = plant.state_names;
  const auto add = [&](const std::vector<std::string>& names) {
    for (std::string name : names) {
      while (std::ranges::count(columns, name) > 0) name += '_';
      columns.push_back(name);
    }
  };
  add(numbered_names("z", result.binding ? result.binding->neurons : 0));
  add(numbered_names("a", plant.action.size()));
  add({"time"});
  add(numbered_names("qpos_", plant.model.addresses(ModelPart::kWorld, 0, "qpos").size()));
  for (const VariedParameter& each : plant.space) add({"varied_" + each.name});
  sink.begin(columns);
  for (std::size_t r = 0; r < result.replays.size(); ++r) {
    if (!result.replays[r]) continue;
    std::vector<RecordedRow> rows;
    for (const ReplayedRun::Row& moment : result.replays[r]->rows) {
      // A run may end on an action that is no number, which no trace can hold.
      if (!std::ranges::all_of(moment.step.action, [](double value) { return std::isfinite(value); })) break;
      RecordedRow& row = rows.emplace_back(RecordedRow{plant.requirements[r].name, static_cast<double>(rows.size())});
      const std::vector<double> time{row.step * plant.period()};
      for (const auto* part : {&moment.step.state, &moment.step.responses, &moment.step.action, &time,
                               &moment.positions, &result.requirements[r].failing.value().values})
        row.add_computed(*part);
    }
    sink.add(rows);
  }
}

}  // namespace lpcheck
