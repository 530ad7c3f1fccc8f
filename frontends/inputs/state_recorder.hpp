#pragma once

#include <span>
#include <vector>

#include "frontends/inputs/record_sink.hpp"
#include "grammar/observation.hpp"
#include "lib/env/environment.hpp"
#include "lib/policy/policy.hpp"
#include "lib/support/pool.hpp"

namespace lpcheck {

/// Feeds states through an observation map and a policy. The policy and the task must outlive it.
class StateRecorder {
 public:
  /// With a task, the actions are clipped or chosen as it does.
  StateRecorder(const Policy& policy, ObservationMap map, const Task* task);

  /// Adds the responses and the action to each row, from its given states. A recurrent policy takes the rows in turn,
  /// each with its episode's memory, which starts empty. Otherwise they are evaluated in batches, on all threads.
  void evaluate(std::span<RecordedRow> rows, std::span<std::vector<double>* const> memories);

 private:
  struct Workspace {
    Workspace(const Policy* policy, const ObservationMap* map, std::size_t batch)
        : observer(map->graph, {&map->observation, 1}, 1), actor(*policy, batch) {}

    Tape<double> observer;
    Actor actor;
  };

  void evaluate_batch(Workspace& workspace, std::span<RecordedRow> rows) const;

  const Policy& policy_;
  ObservationMap map_;
  const Task* task_;
  std::size_t batch_;
  Pool<Workspace> workspaces_;
};

}  // namespace lpcheck
