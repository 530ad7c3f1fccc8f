// A tabu search finds a heavy set. Branch and bound then looks for a heavier one, and proves that there is none if it
// ends within its effort. It keeps each rule that outweighs its neighbours, and takes unconnected parts one by one.
#include "solver/rules/independent_set.hpp"

#include <algorithm>
#include <numeric>
#include <optional>
#include <utility>

namespace lpcheck {
namespace {

using Vertices = std::vector<std::uint32_t>;

struct WeighedSet {
  Vertices members;
  std::int64_t weight = 0;

  void add(const WeighedSet& other) {
    members.insert(members.end(), other.members.begin(), other.members.end());
    weight += other.weight;
  }
};

/// Each move takes in the rule that gains most, and puts out its neighbours, which may not return for a few moves.
class TabuSearch {
 public:
  explicit TabuSearch(const ConflictGraph& graph)
      : graph_(graph), gains_(graph.weights), free_from_(graph.weights.size()) {}

  WeighedSet run(std::size_t moves) && {
    WeighedSet best;
    for (std::size_t move = 0; move < moves; ++move) {
      std::optional<std::uint32_t> chosen;
      std::int64_t gain = INT64_MIN;
      for (std::uint32_t v = 0; v < gains_.size(); ++v) {
        if ((free_from_[v] <= move ? gains_[v] : INT64_MIN) <= gain) continue;
        gain = gains_[v];
        chosen = v;
      }
      if (gain <= 0 && weight_ > best.weight) best = current();
      if (!chosen) continue;
      // A ban of one length would let the search go round in a circle.
      for (const std::uint32_t other : graph_.neighbours[*chosen]) {
        if (free_from_[other] == kMember) change(other, move + 4 + (move * 7 + other) % 13);
      }
      change(*chosen, kMember);
    }
    return weight_ > best.weight ? current() : best;
  }

 private:
  static constexpr std::size_t kMember = SIZE_MAX;

  void change(std::uint32_t v, std::size_t free_from) {
    const std::int64_t added = free_from == kMember ? graph_.weights[v] : -graph_.weights[v];
    free_from_[v] = free_from;
    weight_ += added;
    for (const std::uint32_t other : graph_.neighbours[v]) gains_[other] -= added;
  }

  [[nodiscard]] WeighedSet current() const {
    WeighedSet set{{}, weight_};
    for (std::uint32_t v = 0; v < gains_.size(); ++v) {
      if (free_from_[v] == kMember) set.members.push_back(v);
    }
    return set;
  }

  const ConflictGraph& graph_;
  /// A rule's weight, less that of its neighbours in the set.
  std::vector<std::int64_t> gains_;
  /// The first move at which it may come in.
  std::vector<std::size_t> free_from_;
  std::int64_t weight_ = 0;
};

class ExactSearch {
 public:
  ExactSearch(const ConflictGraph& graph, std::uint64_t effort, const Deadline& deadline)
      : graph_(graph), effort_(effort), deadline_(deadline), left_(graph.weights.size()) {}

  [[nodiscard]] bool was_cut_short() const { return was_cut_short_; }

  /// The heaviest set of these rules, if it weighs more than `beaten`. Once cut short, it gives any such set or none.
  std::optional<WeighedSet> search(Vertices open, std::int64_t beaten) {
    was_cut_short_ = was_cut_short_ || work_ > effort_ || deadline_.passed();
    if (was_cut_short_) return std::nullopt;
    WeighedSet kept = keep_dominant(open);
    beaten -= kept.weight;
    if (open.empty()) return beaten < 0 ? std::optional(kept) : std::nullopt;
    if (upper_bound(open) <= beaten) return std::nullopt;
    const Vertices part = take_connected_part(open);
    const std::optional<WeighedSet> rest = open.empty()                ? branch(part, beaten)
                                           : part.size() < open.size() ? search_both(part, open, beaten)
                                                                       : search_both(open, part, beaten);
    if (!rest) return std::nullopt;
    kept.add(*rest);
    return kept;
  }

 private:
  /// Sets `left_` to the weights of these rules, and to 0 for all others.
  void load(const Vertices& open) {
    std::ranges::fill(left_, 0);
    for (const std::uint32_t v : open) left_[v] = graph_.weights[v];
  }

  const Vertices& neighbours(std::uint32_t v) {
    work_ += graph_.neighbours[v].size() + 1;
    return graph_.neighbours[v];
  }

  std::int64_t weight_around(std::uint32_t v) {
    std::int64_t sum = 0;
    for (const std::uint32_t other : neighbours(v)) sum += left_[other];
    return sum;
  }

  void close_with_neighbours(std::uint32_t v) {
    left_[v] = 0;
    for (const std::uint32_t other : neighbours(v)) left_[other] = 0;
  }

  WeighedSet keep_dominant(Vertices& open) {
    load(open);
    WeighedSet kept;
    do {
      for (const std::uint32_t v : open) {
        if (left_[v] == 0 || left_[v] < weight_around(v)) continue;
        kept.add({{v}, left_[v]});
        close_with_neighbours(v);
      }
    } while (std::erase_if(open, [&](std::uint32_t v) { return left_[v] == 0; }) > 0);
    return kept;
  }

  /// One of each conflicting pair must go, so each pair in turn loses what the lighter of the two has left.
  std::int64_t upper_bound(const Vertices& open) {
    load(open);
    std::int64_t bound = 0;
    for (const std::uint32_t v : open) {
      bound += left_[v];
      for (const std::uint32_t other : neighbours(v)) {
        const std::int64_t shared = std::min(left_[v], left_[other]);
        left_[v] -= shared;
        left_[other] -= shared;
      }
      left_[v] = 0;
    }
    return bound;
  }

  Vertices take_connected_part(Vertices& open) {
    load(open);
    Vertices part{open.front()};
    left_[open.front()] = 0;
    for (std::size_t i = 0; i < part.size(); ++i) {
      for (const std::uint32_t other : neighbours(part[i])) {
        if (std::exchange(left_[other], 0) != 0) part.push_back(other);
      }
    }
    Vertices in_order;
    std::ranges::copy_if(open, std::back_inserter(in_order), [&](std::uint32_t v) { return left_[v] == 0; });
    std::erase_if(open, [&](std::uint32_t v) { return left_[v] == 0; });
    return in_order;
  }

  std::optional<WeighedSet> search_both(const Vertices& smaller, const Vertices& larger, std::int64_t beaten) {
    const std::optional<WeighedSet> first = search(smaller, beaten - upper_bound(larger));
    std::optional<WeighedSet> second = first ? search(larger, beaten - first->weight) : std::nullopt;
    if (first && second) second->add(*first);
    return second;
  }

  std::optional<WeighedSet> branch(Vertices open, std::int64_t beaten) {
    load(open);
    const std::uint32_t pivot = std::ranges::max(open, {}, [&](std::uint32_t v) { return weight_around(v); });
    close_with_neighbours(pivot);
    Vertices compatible;
    std::ranges::copy_if(open, std::back_inserter(compatible), [&](std::uint32_t v) { return left_[v] != 0; });
    std::optional<WeighedSet> with = search(std::move(compatible), beaten - graph_.weights[pivot]);
    if (with) with->add({{pivot}, graph_.weights[pivot]});
    std::erase(open, pivot);
    const std::optional<WeighedSet> without = search(std::move(open), with ? with->weight : beaten);
    return without ? without : with;
  }

  const ConflictGraph& graph_;
  std::uint64_t effort_;
  const Deadline& deadline_;
  std::uint64_t work_ = 0;
  bool was_cut_short_ = false;
  std::vector<std::int64_t> left_;
};

}  // namespace

IndependentSet heaviest_independent_set(const ConflictGraph& graph, std::uint64_t effort, const Deadline& deadline) {
  const std::size_t count = graph.weights.size();
  // A move looks at every rule, so a wider layer gets fewer for each.
  const WeighedSet found = TabuSearch(graph).run(count + std::min(16 * count, (std::size_t{1} << 20U) / (count + 1)));

  // The bound is tightest when the rules with few neighbours come first.
  Vertices all(count);
  std::iota(all.begin(), all.end(), 0);
  std::ranges::stable_sort(all, {}, [&](std::uint32_t v) { return graph.neighbours[v].size(); });
  ExactSearch exact(graph, effort, deadline);
  const WeighedSet best = exact.search(all, found.weight).value_or(found);

  IndependentSet result{std::vector<bool>(count), !exact.was_cut_short()};
  for (const std::uint32_t v : best.members) result.is_member[v] = true;
  return result;
}

}  // namespace lpcheck
