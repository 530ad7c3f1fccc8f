#include "lib/difference/gap_bracket.hpp"

#include "lib/difference/branching.hpp"
#include "lib/support/error.hpp"

namespace lpcheck {

GapBracket bracket_gap(const NetworkPair& pair, const StateBox& box, const GapGoal& goal, const Deadline& deadline) {
  constexpr std::size_t kFirstSamples = 2048;
  MergedNetworks networks(pair);
  WitnessSearch witnesses(pair, box);
  witnesses.consider(uniform_states(box.enclosure(), networks.are_identical() ? kFirstSamples / 32 : kFirstSamples));
  witnesses.consider(goal.hints);

  GapBracket bracket{.identical = true};
  if (!networks.are_identical()) {
    match_counterparts(networks, box.enclosure());
    const PairSearch search{networks, box, goal, deadline, witnesses};
    bracket = pair.discrete ? bracket_differing_share(search) : bracket_largest_gap(search);
  }
  bracket.witness = witnesses.best();
  // The witness was confirmed by bounds that share no code with these.
  if (bracket.gap.low > bracket.gap.high || (bracket.witness && bracket.gap.high == 0))
    throw SelfCheckError("two policies differ by more at a witness than their bounds allow");
  return bracket;
}

}  // namespace lpcheck
