#include "lib/policy/wiring.hpp"

#include <algorithm>
#include <map>
#include <numeric>
#include <set>

namespace lpcheck {
namespace {

using Links = std::map<std::pair<std::size_t, std::size_t>, double>;

struct Population {
  std::size_t first;
  std::size_t count;

  [[nodiscard]] std::vector<std::size_t> some(std::size_t wanted, Random& random) const {
    std::vector<std::size_t> members(count);
    std::iota(members.begin(), members.end(), first);
    random.shuffle(members);
    members.resize(std::clamp<std::size_t>(wanted, 1, count));
    return members;
  }
};

double any_sign(Random& random) { return random.uniform() < 0.5 ? -1 : 1; }

/// Links each of `owners` to `fan` of `others`, then each of `others` that was missed to its share of `owners`.
void fan_out(Population owners, Population others, std::size_t fan, bool owners_send, Random& random, Links& links) {
  std::set<std::size_t> reached;
  const auto link = [&](std::size_t owner, std::size_t other) {
    links[owners_send ? std::pair(owner, other) : std::pair(other, owner)] = any_sign(random);
    reached.insert(other);
  };
  for (std::size_t owner = owners.first; owner < owners.first + owners.count; ++owner) {
    for (const std::size_t other : others.some(fan, random)) link(owner, other);
  }
  for (std::size_t other = others.first; other < others.first + others.count; ++other) {
    if (reached.contains(other)) continue;
    for (const std::size_t owner : owners.some(owners.count * fan / others.count, random)) link(owner, other);
  }
}

Synapses listed_synapses(const Links& links) {
  Synapses synapses;
  for (const auto& [ends, sign] : links) {
    synapses.sources.push_back(static_cast<std::uint32_t>(ends.first));
    synapses.targets.push_back(static_cast<std::uint32_t>(ends.second));
    synapses.signs.push_back(sign);
  }
  return synapses;
}

}  // namespace

Wiring Wiring::draw(std::size_t inputs, std::size_t motors, const NetworkSizes& sizes, Random& random) {
  const Population commands{motors, sizes.neurons};
  const Population inters{motors + sizes.neurons, sizes.inter};
  Links sensory;
  Links internal;
  fan_out({0, inputs}, inters, sizes.sensory_fanout, true, random, sensory);
  fan_out(inters, commands, sizes.inter_fanout, true, random, internal);
  for (std::size_t i = 0; i < sizes.recurrent_synapses; ++i) {
    const std::size_t source = commands.first + random.below(commands.count);
    const std::size_t target = commands.first + random.below(commands.count);
    internal[{source, target}] = any_sign(random);
  }
  fan_out({0, motors}, commands, sizes.motor_fanin, false, random, internal);
  return {motors, sizes.neurons, sizes.inter, listed_synapses(sensory), listed_synapses(internal)};
}

}  // namespace lpcheck
