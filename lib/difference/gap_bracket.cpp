#include "lib/difference/gap_bracket.hpp"

#include "lib/difference/branching.hpp"
#include "lib/support/error.hpp"

namespace lpcheck {

GapBracket bracket_gap(const NetworkPair& pair, const StateBox& box, const GapGoal& goal, const Deadline& deadline) {
  constexpr std::size_t kFirstSamples = 2048;
  MergedNetworks networks(pair);
  const bool rounds = pair.graph.rounds();
  const auto are_alike = [&](MergedNetworks::Sharing sharing) {
    return networks.are_identical() || (rounds && MergedNetworks(pair, sharing).are_identical());
  };
  const bool identical = are_alike(MergedNetworks::Sharing::kSameFunctions);
  WitnessSearch witnesses(pair, box);
  witnesses.consider(uniform_states(box.enclosure(), identical ? kFirstSamples / 32 : kFirstSamples));
  witnesses.consider(goal.hints);

  GapBracket bracket;
  if (!identical || !are_alike(MergedNetworks::Sharing::kSameSteps)) {
    // Only rounding parts identical policies, so a long search is worth it only for a limit that it could meet.
    constexpr std::uint64_t kBranchesOfBriefSearch = 512;
    const bool is_brief = identical && (!goal.has_limit || !goal.is_met({0, kUnderflow}));
    match_counterparts(networks, box.enclosure());
    const PairSearch search{
        networks, box, goal, deadline, witnesses, rounds, is_brief ? kBranchesOfBriefSearch : UINT64_MAX};
    bracket = pair.discrete ? bracket_differing_share(search) : bracket_largest_gap(search);
    bracket.is_limited_by_rounding = bracket.is_limited_by_rounding || is_brief;
  }
  bracket.identical = identical;
  bracket.witness = witnesses.best();
  // The witness was confirmed by bounds that share no code with these.
  if (bracket.gap.low > bracket.gap.high || (bracket.witness && bracket.gap.high == 0))
    throw SelfCheckError("two policies differ by more at a witness than their bounds allow");
  return bracket;
}

}  // namespace lpcheck
