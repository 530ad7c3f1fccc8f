#pragma once

#include <functional>
#include <string>
#include <vector>

#include "lib/env/environment.hpp"
#include "lib/logic/program_file.hpp"
#include "lib/policy/policy.hpp"
#include "lib/scenario/scenario.hpp"

namespace lpcheck {

/// While it exists, the uniform runs of a robot that is verified on this thread are done elsewhere.
class ClusterScope {
 public:
  /// Has run_scenario_job() called for each job, and gives one answer for each to `accept`, in order.
  using Runner = std::function<void(const std::vector<std::string>& jobs,
                                    const std::function<void(const std::string& answer)>& accept)>;

  explicit ClusterScope(Runner runner);
  ~ClusterScope();
  ClusterScope(const ClusterScope&) = delete;
  ClusterScope& operator=(const ClusterScope&) = delete;

 private:
  Runner runner_;
  const Runner* outer_;
};

/// Unset without a scope. The policy may be null.
Simulate on_cluster(const ProgramFile& robot, const ProgramFile& specification, const Task& task, const Policy* policy);

/// A job holds all but the model, which is read from where it lies on the caller's machine. It is an InputError if the
/// model or MuJoCo differs here.
std::string run_scenario_job(const std::string& job);

}  // namespace lpcheck
