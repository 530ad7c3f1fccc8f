#pragma once

#include "lib/interpret/judge.hpp"
#include "solver/decide/decide.hpp"
#include "solver/recurrent/memory_range.hpp"
#include "solver/recurrent/windows.hpp"

namespace lpcheck::recurrent {

struct HistoryFinding {
  Verdict verdict = Verdict::kUnknown;
  /// If it is satisfiable. It has been replayed from a reset.
  History history;
  /// If it is unknown: no history of up to so many steps satisfies it.
  std::size_t steps_cleared = 0;
  /// And why.
  Stop stop = Stop::kTimeout;
};

struct HistoryAnswer : Decided {
  HistoryFinding sought;
};

/// Decides what a recurrent network can do after any history: any sequence of states of the box, from a reset.
///
/// A formula is ruled out by induction. If no history of fewer than k steps ends in it, and no k steps do from any
/// memory of the proved range, then none does. Memory from that range may be one that no history gives, so what is
/// found there only makes k grow.
class HistorySearch {
 public:
  /// It proves the range of the memory, which takes until the deadline at most.
  HistorySearch(NetworkProblem problem, std::optional<std::size_t> most_steps, const Deadline& deadline);

  [[nodiscard]] const NetworkProblem& problem() const { return problem_; }
  [[nodiscard]] std::optional<std::size_t> most_steps() const { return most_steps_; }
  [[nodiscard]] const MemoryRange& memory() const { return memory_; }

  [[nodiscard]] HistoryFinding find(const Formula& formula, const Deadline& deadline) const;
  /// A witness that is known already, such as a recorded one, saves the search.
  [[nodiscard]] HistoryAnswer answer(const Question& question, const History& known, const Deadline& deadline) const;

 private:
  class Induction;

  /// Where the search for a runtime fails, this tries real arithmetic too, so as to tell why.
  [[nodiscard]] HistoryFinding find_and_explain(const Formula& formula, const Deadline& deadline) const;

  NetworkProblem problem_;
  std::optional<std::size_t> most_steps_;
  MemoryRange memory_;
};

}  // namespace lpcheck::recurrent
