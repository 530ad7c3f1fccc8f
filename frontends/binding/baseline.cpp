#include "frontends/binding/baseline.hpp"

#include <algorithm>
#include <set>

#include "lib/support/error.hpp"
#include "lib/support/text.hpp"

namespace lpcheck {
namespace {

/// Names find their columns in any letter case and order.
std::set<std::string> name_set(const std::vector<std::string>& names) {
  std::set<std::string> set;
  for (const std::string& name : names) set.insert(lower_case(name));
  return set;
}

/// A program that declares its states lists them all. Otherwise only those that its rules use are known.
bool states_can_be_the_same(const Baseline& baseline, const Program& program) {
  const bool declared_before = !baseline.declared_states.empty();
  const bool declared_now = !program.states.empty();
  const std::set<std::string> before = name_set(declared_before ? baseline.declared_states : baseline.used_states);
  const std::set<std::string> now = name_set(program.variables());
  if (declared_before && !std::ranges::includes(before, now)) return false;
  if (declared_now) return std::ranges::includes(now, before);
  return before.empty() || now.empty() ||
         std::ranges::any_of(now, [&](const std::string& name) { return before.contains(name); });
}

/// What `run` stored with 0.1 has its choice of the held-out steps at the end of the filter.
std::optional<std::string> users_filter(const std::optional<std::string>& stored) {
  constexpr std::string_view kHeldOut = " and held_out >= 1";
  if (!stored || stored == "held_out >= 1") return std::nullopt;
  if (!stored->ends_with(kHeldOut)) return stored;
  return stored->substr(0, stored->size() - kHeldOut.size());
}

}  // namespace

Baseline load_comparable_baseline(const std::string& path, const Program& program,
                                  const std::optional<std::string>& where) {
  Baseline baseline = load_baseline(path);
  if (baseline.stale) {
    refuse(
        "{}: the baseline is marked stale: its responses did not fit its program, so its conflict rate means "
        "nothing; extract again and store a new baseline",
        baseline.name);
  }
  const auto refuse_difference = [&](const std::string& before, const std::string& now) {
    refuse("{}: the baseline was measured with {} and this run with {}, so their rates cannot be compared",
           baseline.name, before, now);
  };
  const std::optional<std::string> earlier = users_filter(baseline.where);
  if (baseline.where != where && earlier != where && (!where || earlier != '(' + *where + ')')) {
    const auto shown = [](const std::optional<std::string>& filter) {
      return filter ? "--where " + quote(*filter) : "no --where";
    };
    refuse_difference(shown(baseline.where), shown(where));
  }
  const auto listed = [](const std::vector<std::string>& names, std::string_view noun) {
    return fmt::format("{} ({})", counted(names.size(), noun), abridge(names, 6));
  };
  if (!baseline.neurons.empty() && name_set(baseline.neurons) != name_set(program.neuron_names()))
    refuse_difference(listed(baseline.neurons, "neuron"), listed(program.neuron_names(), "neuron"));
  if (!states_can_be_the_same(baseline, program)) {
    refuse_difference(
        listed(baseline.declared_states.empty() ? baseline.used_states : baseline.declared_states, "state"),
        listed(program.variables(), "state"));
  }
  return baseline;
}

}  // namespace lpcheck
