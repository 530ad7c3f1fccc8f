#pragma once

#include "lib/difference/gap_bracket.hpp"
#include "lib/difference/merged_networks.hpp"

/// The two searches behind bracket_gap().
namespace lpcheck {

struct PairSearch {
  const MergedNetworks& networks;
  const StateBox& box;
  const GapGoal& goal;
  const Deadline& deadline;
  WitnessSearch& witnesses;
};

GapBracket bracket_largest_gap(const PairSearch& search);
GapBracket bracket_differing_share(const PairSearch& search);

}  // namespace lpcheck
