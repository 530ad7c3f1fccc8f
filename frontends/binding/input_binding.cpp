// Which state feeds which input of a network.

#include <algorithm>
#include <cctype>
#include <charconv>
#include <unordered_set>
#include <utility>

#include "frontends/binding/input_binding.hpp"
#include "grammar/names.hpp"
#include "lib/logic/rule_policy.hpp"
#include "lib/support/error.hpp"
#include "lib/support/text.hpp"

namespace lpcheck {
namespace {

using StateNames = std::vector<std::string>;

struct NumberedName {
  std::string stem;
  std::size_t number = 0;
};

/// `obs_3`, `obs[3]`, `obs.3` and `Obs3` all give obs and 3.
std::optional<NumberedName> numbered(std::string_view name) {
  if (name.ends_with(']')) name.remove_suffix(1);
  const std::size_t digits = name.find_last_not_of("0123456789") + 1;
  NumberedName found;
  if (std::from_chars(name.data() + digits, name.data() + name.size(), found.number).ec != std::errc())
    return std::nullopt;
  name = name.substr(0, digits);
  found.stem = lower_case(name.substr(0, name.find_last_not_of("_.[/ -") + 1));
  return found;
}

/// Whether they share a stem, and count up from 0 or 1 without a gap in some order.
bool is_numbered_series(const StateNames& names) {
  std::optional<std::string> stem;
  std::vector<std::size_t> numbers;
  for (const std::string& name : names) {
    const std::optional<NumberedName> parts = numbered(name);
    if (!parts || std::exchange(stem, parts->stem).value_or(parts->stem) != parts->stem) return false;
    numbers.push_back(parts->number);
  }
  std::ranges::sort(numbers);
  const auto is_no_step = [](std::size_t number, std::size_t next) { return next != number + 1; };
  return stem && numbers.front() <= 1 && std::ranges::adjacent_find(numbers, is_no_step) == numbers.end();
}

StateNames in_numeric_order(StateNames names) {
  std::ranges::sort(names, {}, [](const std::string& name) { return numbered(name).value_or(NumberedName()).number; });
  return names;
}

/// For each input, the states that are named after it, if they are just as many as it takes; otherwise none.
std::vector<StateNames> states_by_name(const std::vector<Binding::Input>& inputs, const StateNames& states) {
  std::vector<StateNames> groups(inputs.size());
  for (const std::string& state : states) {
    // joint_vel_0 belongs to joint_vel, not to joint.
    std::optional<std::size_t> longest;
    for (std::size_t i = 0; i < inputs.size(); ++i) {
      if (is_named_after(state, inputs[i].name) && (!longest || inputs[i].name.size() > inputs[*longest].name.size()))
        longest = i;
    }
    if (longest) groups[*longest].push_back(state);
  }
  for (std::size_t i = 0; i < inputs.size(); ++i) {
    if (groups[i].size() > inputs[i].width) {
      // Beside obs_0 and obs_1 there may be an obs_time.
      std::erase_if(groups[i], [&](const std::string& state) {
        const std::string input = lower_case(inputs[i].name);
        return lower_case(state) != input && numbered(state).value_or(NumberedName()).stem != input;
      });
    }
    if (groups[i].size() != inputs[i].width) groups[i].clear();
  }
  return groups;
}

void feed_in_order(Binding& binding, const StateNames& sources) {
  auto next = sources.begin();
  for (Binding::Input& input : binding.inputs) {
    if (!input.fed_by.empty()) continue;
    input.fed_by.assign(next, next + static_cast<std::ptrdiff_t>(input.width));
    next += static_cast<std::ptrdiff_t>(input.width);
  }
}

void assume_model_order(Binding& binding, const StateNames& unnamed_inputs) {
  if (unnamed_inputs.size() < 2 || binding.input_order == Binding::InputOrder::kGiven) return;
  binding.assume(Assumption::Kind::kInputOrder, "--inputs",
                 fmt::format("the inputs {} are joined in the model's order, since no states are named after "
                             "them; confirm or change that with --inputs {}",
                             abridge(unnamed_inputs), shell_word(join(binding.input_names(), ","))));
}

/// As `3 inputs`, or `5 inputs (obs 3, goal 2)`.
std::string inputs_taken(const PolicyFile& file) {
  StateNames parts;
  for (const Binding::Input& input : file.binding.inputs)
    parts.push_back(fmt::format("{} {}", input.name, input.width));
  return counted(file.policy.graph.inputs(), "input") + (parts.size() > 1 ? " (" + abridge(parts) + ")" : "");
}

/// A size that does not fit often comes from a wrong guess, which the message then names.
std::string with_guesses(const PolicyFile& file, std::string message) {
  for (const Assumption& guess : open_among(file.binding.assumptions)) message += "\n  " + guess.message;
  return message;
}

[[noreturn]] void refuse_states(const PolicyFile& file, const StateNames& states, std::size_t given) {
  throw InputError(with_guesses(
      file, fmt::format("{} takes {}, but the states ({}) give {}; choose them with --state, or map them with "
                        "--observation",
                        file.name, inputs_taken(file), abridge(states), given)));
}

/// Fills in each input's states, and gives those that are left over.
StateNames feed_by_name(Binding& binding, StateNames states, bool order_is_given) {
  const std::vector<StateNames> groups = states_by_name(binding.inputs, states);
  for (std::size_t i = 0; i < groups.size(); ++i) {
    const bool sorts = !order_is_given && !groups[i].empty() && is_numbered_series(groups[i]);
    binding.inputs[i].fed_by = sorts ? in_numeric_order(groups[i]) : groups[i];
    if (!groups[i].empty()) binding.input_order = Binding::InputOrder::kNamed;
    const std::unordered_set<std::string_view> taken(groups[i].begin(), groups[i].end());
    std::erase_if(states, [&](const std::string& state) { return taken.contains(state); });
  }
  return states;
}

/// scikit-learn's feature_3 is input 3 wherever it stands. Other numbers may mean anything, so their order is a guess.
void settle_numbered_states(Binding& binding, StateNames& states) {
  if (states.empty() || !is_numbered_series(states) || states == in_numeric_order(states)) return;
  if (numbered(states.front()).value_or(NumberedName()).stem == "feature") {
    states = in_numeric_order(states);
  } else {
    binding.assume(Assumption::Kind::kStateOrder, "--state",
                   fmt::format("the states are fed in the order {}, which is not that of their numbers; set "
                               "the order with --state",
                               abridge(states)));
  }
}

/// The states feed the network as they are.
BoundInputs taking(const StateNames& states, Binding binding) {
  StateNames written;
  for (const std::string& name : states) written.push_back(print_name(name));
  return {{.states = states, .observer = Graph(states.size())}, join(written, ","), std::move(binding)};
}

void require_states_of_task(const PolicyFile& file, const Task& task) {
  for (const std::string& name : file.policy.states) {
    if (std::ranges::count(task.state_names, name) == 0)
      refuse("{} has the state {}, but those of {} are {}", file.name, quote(name), task.name,
             abridge(task.state_names));
  }
  const std::size_t choices = file.rules ? file.rules->choices : 0;
  if ((!task.robot && choices != (task.discrete ? task.actions : 0)) ||
      (!task.discrete && file.binding.action_width != task.actions)) {
    refuse("the actions of {} are not those of {}, which takes {}", file.name, task.name,
           task.discrete ? fmt::format("a choice of {}", task.actions) : counted(task.actions, "number"));
  }
}

void require_fitting_action(const PolicyFile& file, const Task& task) {
  const Binding& binding = file.binding;
  if (binding.action_width == task.actions || (task.discrete && binding.action_width == 1)) return;
  const bool may_hold_spread = binding.action_width > task.actions && file.policy.environment.empty();
  throw InputError(with_guesses(
      file,
      fmt::format("{} has {} in {}, but {} needs {}{}", file.name, counted(binding.action_width, "output"),
                  quote(binding.action), task.name, task.actions,
                  may_hold_spread
                      ? fmt::format("; --action '[0:{}]' takes the first, as of a mean and its spread", task.actions)
                      : "")));
}

/// What the task feeds each input with, or else its states.
StateNames observed_in(const Task& task) {
  return task.observation_map.empty() ? task.state_names : parse_observation(task.observation_map, {}).expressions;
}

void require_fit(const PolicyFile& file, const Task& task, bool is_observed_otherwise) {
  if (file.rules) return require_states_of_task(file, task);
  if (!is_observed_otherwise && task.observations != file.policy.graph.inputs()) {
    throw InputError(with_guesses(file, fmt::format("{} takes {}, but {} gives {}", file.name, inputs_taken(file),
                                                    task.name, task.observations)));
  }
  const StateNames& named = file.binding.state_names;
  if (const StateNames given = observed_in(task);
      !is_observed_otherwise && named != given && std::ranges::is_permutation(named, given))
    refuse("{} gives {}, but the metadata of {} says that it takes {}", task.name, abridge(given), file.name,
           abridge(named));
  require_fitting_action(file, task);
}

/// What acting in the task takes for granted.
void assume_task(const PolicyFile& file, const Task& task, Binding& binding) {
  const bool is_assumed =
      std::ranges::count(binding.assumptions, Assumption::Kind::kActionScale, &Assumption::kind) > 0;
  // A robot's plant says itself what an action does.
  const bool needs_scale = binding.squashed && !task.discrete && !task.robot && !is_assumed;
  for (std::size_t a = 0; needs_scale && a < task.actions; ++a) {
    const auto [low, high] = task.limits_of(a);
    if (low == -1 && high == 1) continue;
    binding.assume(
        Assumption::Kind::kActionScale, "--action-scale",
        fmt::format("the action comes from a tanh, so it lies in -1 to 1, but {} takes {} to {}. It is "
                    "used as it is; --action-scale {} scales it, as Stable-Baselines3's SAC and TD3 do, and "
                    "--action-scale 1 confirms it",
                    task.name, low, high, low == -high ? fmt::format("{}", high) : fmt::format("{}:{}", low, high)));
    break;
  }
  // The user names the task or its model wherever they are not the policy's own, so this is no guess.
  const auto model_of = [](const std::map<std::string, std::string>& settings) {
    return settings.contains("model") ? settings.at("model") : "";
  };
  if (!file.rules && file.policy.environment == task.name && model_of(file.policy.provenance) != model_of(task.variant))
    binding.cautions.push_back(fmt::format("{} was trained on another model than this", file.name));
}

}  // namespace

bool is_named_after(const std::string& state, const std::string& input) {
  const std::string name = lower_case(state);
  return name.starts_with(lower_case(input)) &&
         (name.size() == input.size() || std::isalpha(static_cast<unsigned char>(name[input.size()])) == 0);
}

bool counts_up(const StateNames& names) { return is_numbered_series(names) && names == in_numeric_order(names); }

BoundInputs feed_states(const PolicyFile& file, const StateNames& states, bool order_is_given) {
  Binding binding = file.binding;
  const bool by_name = binding.input_order != Binding::InputOrder::kGiven && known_task(file.policy) == nullptr;
  StateNames rest = by_name ? feed_by_name(binding, states, order_is_given) : states;

  StateNames unnamed;
  std::size_t open_width = 0;
  for (const Binding::Input& input : binding.inputs) {
    if (!input.fed_by.empty()) continue;
    unnamed.push_back(input.name);
    open_width += input.width;
  }
  if (unnamed.empty() && !order_is_given) rest.clear();
  if (rest.size() != open_width) refuse_states(file, states, states.size());
  if (!order_is_given) settle_numbered_states(binding, rest);
  feed_in_order(binding, rest);
  assume_model_order(binding, unnamed);

  StateNames sources;
  for (const Binding::Input& input : binding.inputs)
    sources.insert(sources.end(), input.fed_by.begin(), input.fed_by.end());
  return taking(sources, binding);
}

BoundInputs feed_expressions(const PolicyFile& file, StateNames states, const std::string& observation) {
  ObservationMap map = parse_observation(observation, std::move(states));
  const std::size_t given = map.graph.width(map.observation);
  if (given != file.policy.graph.inputs()) refuse_states(file, map.states, given);
  BoundInputs bound{{.states = map.states, .observer = std::move(map.graph), .observation = map.observation},
                    observation,
                    file.binding};
  if (const StateNames sources = parse_observation(observation, {}).expressions; sources.size() == given)
    feed_in_order(bound.binding, sources);
  assume_model_order(bound.binding, bound.binding.input_names());
  return bound;
}

BoundInputs feed_rules(const PolicyFile& file) {
  if (const Task* task = known_task(file.policy)) require_states_of_task(file, *task);
  return taking(file.policy.states, file.binding);
}

PolicyFile in_task(PolicyFile file, const Task& task, bool is_observed_otherwise) {
  require_fit(file, task, is_observed_otherwise);
  assume_task(file, task, file.binding);
  if (file.policy.environment.empty()) file.policy.is_clipped_by_task = false;
  file.policy.environment = task.name;
  return file;
}

Binding bind_to_task(const PolicyFile& file, const Task& task) {
  require_fit(file, task, false);
  Binding binding = file.binding;
  assume_task(file, task, binding);
  if (!file.rules) {
    const StateNames sources = observed_in(task);
    if (!task.camera && sources.size() == task.observations) feed_in_order(binding, sources);
    assume_model_order(binding, binding.input_names());
  }
  AssumptionLog::note(binding.assumptions);
  note_kept_open(file.name, file.policy.provenance);
  return binding;
}

}  // namespace lpcheck
