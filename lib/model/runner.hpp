#pragma once

#include <deque>
#include <functional>
#include <map>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "lib/network/tape.hpp"
#include "lib/support/pool.hpp"
#include "lib/trace/trace.hpp"

/// Runs a network on the columns of a log. It is the plain evaluator, which shares no code with the provers.
namespace lpcheck {

using Columns = std::vector<std::vector<double>>;
using ColumnViews = std::vector<std::span<const double>>;

/// A batch's runs; without episodes, all of it as one.
std::vector<EpisodeRun> episode_runs(const Batch& batch);
/// The position of each name among the columns of a scan, which gets those that it lacks.
std::vector<std::size_t> place_columns(std::span<const std::string> names, std::vector<std::string>& columns);

/// Keeps each episode's memory while a log moves between episodes, and refuses a log whose steps would give a
/// recurrent policy another memory than it had on the robot.
class EpisodeFollower {
 public:
  /// Puts the episode's memory in place for a step, which has a number if the log has one. `where` names its place.
  void enter(std::size_t episode, std::optional<double> step, std::span<double> memory,
             const std::function<std::string()>& where);

 private:
  struct Episode {
    std::vector<double> memory;
    std::optional<double> last_step;
  };

  void leave(std::size_t episode, std::span<const double> memory);
  [[nodiscard]] bool may_start_at(double step) const;

  std::optional<std::size_t> current_;
  std::map<std::size_t, Episode> episodes_;
  /// Those whose memory is kept, the one left longest ago first.
  std::deque<std::size_t> kept_;
};

/// Evaluates some values of a graph. What is undefined comes out as NaN. The graph must outlive it.
class Runner {
 public:
  Runner(const Graph& graph, std::vector<Slot> outputs, Numbers numbers = Numbers::kOwn);

  [[nodiscard]] bool is_recurrent() const { return graph_.is_recurrent(); }
  /// A column for each output, from one for each input. Each row is the first step of an episode. Any number of
  /// threads may call it at once.
  [[nodiscard]] Columns at(const ColumnViews& states, std::size_t rows) const;
  [[nodiscard]] Columns at(const Columns& states, std::size_t rows) const;

  /// Follows the episodes of one log, whose rows must come in order.
  class Episodes {
   public:
    explicit Episodes(const Runner& runner)
        : runner_(runner), tape_(runner.tape_for(1)), memory_(runner.graph_.memory()) {}
    /// `steps` is empty if the log does not number them.
    [[nodiscard]] Columns follow(const ColumnViews& states, std::span<const EpisodeRun> runs,
                                 std::span<const double> steps, const std::function<std::string(std::size_t)>& where);

   private:
    const Runner& runner_;
    AnyTape tape_;
    std::vector<double> memory_;
    EpisodeFollower follower_;
  };

 private:
  struct Batched {
    explicit Batched(const Runner& runner);
    AnyTape tape;
  };

  [[nodiscard]] AnyTape tape_for(std::size_t batch) const { return tape_for_values(graph_, nodes_, batch, numbers_); }

  const Graph& graph_;
  std::vector<Slot> outputs_;
  std::vector<NodeId> nodes_;
  Numbers numbers_;
  mutable Pool<Batched> tapes_;
};

/// A runner's part in one scan of a trace. The runner must outlive it.
class TraceRun {
 public:
  /// As a scan's visitor: it may be called on any thread, and what it gives is called in order.
  using Consumer = std::function<std::function<void()>(const Columns& outputs)>;

  /// Adds what it reads to the scan's columns.
  TraceRun(const Runner& runner, const Trace& trace, std::span<const std::string> states,
           std::vector<std::string>& columns);

  /// For the scan's visitor to return. The outputs last until the consumer's own function has been called.
  [[nodiscard]] std::function<void()> visit(const Batch& batch, Consumer take);

 private:
  const Runner& runner_;
  std::vector<std::size_t> states_;
  std::optional<std::size_t> step_;
  std::optional<Runner::Episodes> episodes_;
};

}  // namespace lpcheck
