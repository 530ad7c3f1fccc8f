#include "frontends/workflows/cluster.hpp"

#include <algorithm>
#include <filesystem>
#include <nlohmann/json.hpp>
#include <utility>

#include "frontends/binding/robot/robot_binding.hpp"
#include "grammar/parser.hpp"
#include "grammar/policy_codec.hpp"
#include "grammar/printer.hpp"
#include "lib/robot/driving.hpp"
#include "lib/support/error.hpp"

namespace lpcheck {
namespace {

/// CBOR keeps every double, and bytes that are no text.
using JobJson = nlohmann::json;

thread_local const ClusterScope::Runner* cluster_runner = nullptr;

JobJson as_bytes(const std::string& text) { return JobJson::binary({text.begin(), text.end()}); }

std::string text_in(const JobJson& bytes) { return {bytes.get_binary().begin(), bytes.get_binary().end()}; }

std::string packed(const JobJson& value) {
  std::string bytes;
  JobJson::to_cbor(value, bytes);
  return bytes;
}

std::string identity_of(const RobotPlant& plant) {
  return fmt::format("lpcheck {}, MuJoCo {}, model {}", LPCHECK_VERSION, plant.model.version().version,
                     plant.model.fingerprint());
}

}  // namespace

ClusterScope::ClusterScope(Runner runner)
    : runner_(std::move(runner)), outer_(std::exchange(cluster_runner, &runner_)) {}

ClusterScope::~ClusterScope() { cluster_runner = outer_; }

Simulate on_cluster(const ProgramFile& robot, const ProgramFile& specification, const Task& task,
                    const Policy* policy) {
  if (cluster_runner == nullptr) return {};
  const JobJson common{{"path", as_bytes(std::filesystem::absolute(robot.name))},
                       {"robot", as_bytes(print(robot.program))},
                       {"specification", as_bytes(print(specification.program))},
                       {"identity", identity_of(*task.robot)},
                       {"action_limit", task.action_limit},
                       {"precision", policy != nullptr ? policy->graph.precision() : Precision::kExact},
                       {"states", policy != nullptr ? policy->states : std::vector<std::string>()},
                       {"policy", policy != nullptr ? as_bytes(encode_policy(*policy)) : JobJson()}};
  return [common, runner = cluster_runner](std::span<const Scenario> scenarios) {
    // Each job loads the model again, so it should be worth that.
    constexpr std::size_t kRunsInJob = 16;
    constexpr std::size_t kMostJobs = 256;
    const std::size_t size = std::max(kRunsInJob, scenarios.size() / kMostJobs);
    std::vector<std::string> jobs;
    for (std::size_t first = 0; first < scenarios.size(); first += size) {
      JobJson job = common;
      for (const Scenario& each : scenarios.subspan(first, std::min(size, scenarios.size() - first)))
        job["scenarios"].push_back({each.values, each.noise_seed});
      jobs.push_back(packed(job));
    }
    std::vector<std::vector<RunOutcome>> outcomes;
    (*runner)(jobs, [&](const std::string& answer) {
      for (const JobJson& run : JobJson::from_cbor(answer)) {
        std::vector<RunOutcome>& all = outcomes.emplace_back();
        for (const JobJson& each : run) all.push_back({each.at(0), each.at(1), each.at(2), each.at(3)});
      }
    });
    if (outcomes.size() != scenarios.size())
      refuse("the cluster gave {} runs for {} scenarios", outcomes.size(), scenarios.size());
    return outcomes;
  };
}

std::string run_scenario_job(const std::string& job) try {
  const JobJson given = JobJson::from_cbor(job);
  const std::string path = text_in(given.at("path"));
  const auto file = [&](const char* key) { return ProgramFile{path, parse_program(text_in(given.at(key)), path)}; };
  std::optional<Policy> policy;
  if (!given.at("policy").is_null()) policy = decode_policy(text_in(given["policy"]), "the policy");
  const auto states = given.at("states").get<std::vector<std::string>>();
  if (policy) policy->states = states;
  if (policy) policy->graph.set_precision(Graph::kInputNode, given.at("precision"));
  Task task =
      robot_task(std::make_shared<const RobotPlant>(compile_robot(file("robot"), file("specification"), states)));
  task.action_limit = given.at("action_limit");
  if (const std::string here = identity_of(*task.robot); here != given.at("identity").get<std::string>())
    refuse("{}: a worker has {}, and the caller {}", path, here, given["identity"].get<std::string>());

  std::vector<Scenario> scenarios;
  for (const JobJson& each : given.at("scenarios")) scenarios.push_back({each.at(0), each.at(1)});
  JobJson answer = JobJson::array();
  for (const std::vector<RunOutcome>& run : RobotDriver(task, policy ? &*policy : nullptr).run(scenarios)) {
    answer.push_back(JobJson::array());
    for (const RunOutcome& each : run)
      answer.back().push_back({each.margin, each.fails, each.meets_premise, each.is_unstable});
  }
  return packed(answer);
} catch (const JobJson::exception&) {
  refuse("this is no job of scenarios from this version of lpcheck");
}

}  // namespace lpcheck
