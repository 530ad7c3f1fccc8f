#include "frontends/inputs/state_recorder.hpp"

#include <algorithm>
#include <exception>

#include "lib/support/error.hpp"
#include "lib/support/parallel.hpp"

namespace lpcheck {
namespace {

/// A batch is as wide as the tiles of a product. It is the same for every row, so that no result depends on which
/// others it shares one with.
std::size_t recording_batch(const Graph& graph) {
  constexpr std::size_t kMostValuesForBatches = std::size_t{1} << 18U;
  return graph.is_recurrent() || graph.value_count() > kMostValuesForBatches ? 1 : 32;
}

}  // namespace

StateRecorder::StateRecorder(const Policy& policy, ObservationMap map, const Task* task)
    : policy_(policy), map_(std::move(map)), task_(task), batch_(recording_batch(policy.graph)) {}

void StateRecorder::evaluate(std::span<RecordedRow> rows, std::span<std::vector<double>* const> memories) {
  if (policy_.graph.is_recurrent()) {
    const auto workspace = workspaces_.borrow(&policy_, &map_, batch_);
    for (std::size_t r = 0; r < rows.size(); ++r) {
      workspace->actor.start_episode(0);
      workspace->actor.recall(0, *memories[r]);
      evaluate_batch(*workspace, rows.subspan(r, 1));
      *memories[r] = workspace->actor.memory(0);
    }
    return;
  }
  // The first row that is refused is the one to report, whichever thread comes to its own first.
  std::vector<std::exception_ptr> refusals((rows.size() + batch_ - 1) / batch_);
  parallel_for(refusals.size(), [&](std::size_t b) {
    try {
      evaluate_batch(*workspaces_.borrow(&policy_, &map_, batch_),
                     rows.subspan(b * batch_, std::min(batch_, rows.size() - b * batch_)));
    } catch (const InputError&) {
      refusals[b] = std::current_exception();
    }
  });
  for (const std::exception_ptr& refusal : refusals) {
    if (refusal) std::rethrow_exception(refusal);
  }
}

void StateRecorder::evaluate_batch(Workspace& workspace, std::span<RecordedRow> rows) const {
  auto& [observer, actor] = workspace;
  for (std::size_t r = 0; r < rows.size(); ++r) {
    std::ranges::copy(rows[r].given, observer.values(Graph::kInputNode).begin());
    observer.forward();
    actor.observe(r, observer.values(map_.observation));
  }
  actor.step();
  for (std::size_t r = 0; r < rows.size(); ++r) {
    rows[r].add_computed(actor.responses(r));
    rows[r].add_computed(task_ != nullptr ? task_->action_for(actor.output(r)) : actor.output(r));
  }
}

}  // namespace lpcheck
