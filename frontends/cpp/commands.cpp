#include "lpcheck/commands.hpp"

#include <algorithm>

#include "frontends/commands/declaration/config.hpp"
#include "frontends/commands/registry.hpp"
#include "frontends/cpp/access.hpp"
#include "frontends/workflows/cluster.hpp"
#include "lib/env/outside.hpp"
#include "lib/support/text.hpp"

namespace lpcheck::api {
namespace {

/// The environment must outlive it.
Task task_of(const Environment& given) {
  if (!given.reset || !given.step || given.states.empty())
    refuse("the environment needs reset, step and the names of its states");
  const auto own = [](Environment::Step step) {
    return OutsideStep{std::move(step.state), std::move(step.observation), {step.reward, step.ends_episode}};
  };
  Task task =
      outside_task({given.name, given.states, given.observations, given.choices, given.low, given.high},
                   [&given, own]() -> OutsideSimulator {
                     return {[&given, own](std::uint32_t seed) { return own(given.reset(seed)); },
                             [&given, own](const std::vector<double>& action) { return own(given.step(action)); }};
                   });
  task.is_callers = true;
  return task;
}

struct ToJobArgument {
  lpcheck::Argument operator()(const Program& program) const { return Access::data(program).file; }
  lpcheck::Argument operator()(const Trace& trace) const { return Access::data(trace).source; }
  lpcheck::Argument operator()(const Network& network) const { return Access::data(network).request; }
  lpcheck::Argument operator()(const Environment& environment) const { return task_of(environment); }
  template <typename Plain>
  lpcheck::Argument operator()(const Plain& value) const {
    return fmt::format("{}", value);
  }
};

Option& option_named(Job& job, const std::string& written) {
  std::string name = written == "network" ? "policy" : written;
  std::ranges::replace(name, '_', '-');
  Option* option = job.options().find(name);
  if (option != nullptr) return *option;
  std::vector<std::string> known;
  for (const std::string& each : job.options().names()) known.push_back(keyword_of(each));
  refuse("{} has no option {}{}", job.description().name, quote(written), suggestion(written, known));
}

Status public_status(lpcheck::Status status) {
  switch (status) {
    case lpcheck::Status::kPass: return Status::kPass;
    case lpcheck::Status::kFail: return Status::kFail;
    case lpcheck::Status::kUndecided: break;
  }
  return Status::kUndecided;
}

}  // namespace

Cluster::Cluster(ShardRunner runner) : scope_(std::make_shared<ClusterScope>(std::move(runner))) {}

std::string Cluster::run_job(const std::string& job) {
  return with_public_errors([&] { return run_scenario_job(job); });
}

std::string keyword_of(const std::string& option) {
  std::string keyword = option == "policy" ? "network" : option;
  std::ranges::replace(keyword, '-', '_');
  return keyword;
}

std::string with_keywords(const std::string& message) {
  static const std::vector<std::string> kNames = [] {
    std::vector<std::string> names;
    for (const auto& job : all_jobs()) std::ranges::move(job->options().names(), std::back_inserter(names));
    return names;
  }();
  return with_flags_respelt(message, kNames, keyword_of);
}

Result run_command(const std::string& command, const std::vector<Argument>& arguments) {
  return run_command(command, arguments, {});
}

Result run_command(const std::string& command, const std::vector<Argument>& arguments,
                   const std::function<void(const std::string& line)>& progress) {
  return with_public_errors([&] {
    const std::unique_ptr<Job> job = make_job(command);
    for (const auto& [name, value] : arguments) option_named(*job, name).assign(std::visit(ToJobArgument(), value));
    job->settle_options(Option::Need::kAlways);
    JobResult done = job->execute({.note = progress});

    Result result{public_status(done.status), {}};
    for (const std::string& format : done.formats()) result.formats[format] = done.render(format);
    if (done.program) result.program = Access::program(std::move(*done.program));
    std::ranges::transform(done.warnings, std::back_inserter(result.warnings), with_keywords);
    for (const Assumption& open : open_among(done.assumptions)) result.warnings.push_back(with_keywords(open.message));
    return result;
  });
}

}  // namespace lpcheck::api
