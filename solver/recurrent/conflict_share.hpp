#pragma once

#include "lib/logic/program.hpp"
#include "solver/recurrent/history_search.hpp"

namespace lpcheck::recurrent {

/// Of the states of the domain, the share at which the inferred rules conflict after some history.
struct ConflictShare {
  /// Nothing if the domain has no volume in the box.
  std::optional<Enclosure> share;
  std::uint64_t boxes = 0;
  bool is_nowhere = false;
  /// One that ends in a conflict, if any was met.
  History witness;
};

/// A part of the box counts towards the lower bound if it conflicts after one of the given histories, and is left out
/// of the upper one if it does not for any memory of the proved range. So the two need not meet.
ConflictShare bracket_conflicts(const HistorySearch& search, const Program& program, ConflictJudge& judge,
                                const std::vector<History>& pasts, const std::function<bool(Enclosure)>& good_enough,
                                const Deadline& deadline);

}  // namespace lpcheck::recurrent
