#include "frontends/binding/binder.hpp"

#include <algorithm>

#include "frontends/binding/input_binding.hpp"
#include "frontends/binding/logs/log_evidence.hpp"
#include "frontends/binding/logs/log_states.hpp"
#include "grammar/names.hpp"
#include "grammar/observation.hpp"
#include "lib/support/error.hpp"
#include "lib/support/text.hpp"

namespace lpcheck {
namespace {

using Names = std::vector<std::string>;

bool includes_all(const Names& all, const Names& some) {
  return std::ranges::all_of(some, [&](const std::string& name) { return std::ranges::count(all, name) > 0; });
}

std::string without_spaces(std::string text) {
  std::erase(text, ' ');
  return text;
}

class Binder {
 public:
  Binder(const NetworkRequest& request, const BindingContext& context)
      : request_(request),
        context_(context),
        file_(request.policy),
        task_(known_task(file_.policy)),
        observe_(context.program != nullptr ? read_observe(context.program->program, context.program->name)
                                            : std::nullopt) {}

  [[nodiscard]] BoundInputs bind() const {
    if (sees_images(file_.policy))
      refuse(
          "{} sees images through a camera, which the state alone does not give; check it on a trace that has its "
          "responses",
          file_.name);
    BoundInputs bound = feed();
    const BoundPolicy acting = acting_policy(file_);
    std::tie(bound.policy, bound.task, bound.action_limit) = std::tie(acting.policy, acting.task, acting.action_limit);
    bound.arithmetic = acting.arithmetic;
    if (bound.action_limit) note_clip(bound);
    if (context_.program != nullptr) {
      require_declared_states_fed(bound);
      match_neurons(bound);
    }
    if (context_.log != nullptr && context_.comparison != BindingContext::Comparison::kByCaller)
      compare_with_log(bound, request_, context_);
    AssumptionLog::note(bound.binding.assumptions);
    note_kept_open(file_.name, file_.policy.provenance);
    return bound;
  }

 private:
  [[nodiscard]] std::size_t inputs() const { return file_.policy.graph.inputs(); }
  [[nodiscard]] const std::string& program_name() const { return context_.program->name; }

  /// Variables without `state` lines have no order, and a wrong one would prove things about another network.
  [[nodiscard]] Names declared_states() const {
    if (!context_.plant_states.empty()) return context_.plant_states;
    if (context_.program == nullptr) return {};
    const Program& program = context_.program->program;
    const bool has_order = !program.states.empty() || (inputs() == 1 && program.variables().size() == 1);
    return has_order ? program.variables() : Names();
  }

  [[nodiscard]] Names given_states() const {
    const std::string& given = request_.mapping.states.value();
    return context_.log != nullptr ? context_.log->match(given, "--state") : split_list(given);
  }

  [[nodiscard]] BoundInputs feed() const {
    const StateMapping& mapping = request_.mapping;
    if (file_.rules) {
      if (observe_) require_teachers_observation();
      return feed_rules(file_);
    }
    if (mapping.observation) {
      BoundInputs bound = feed_expressions(
          file_, mapping.states && context_.plant_names.empty() ? given_states() : context_.plant_names,
          *mapping.observation);
      if (observe_) require_same_noise(*mapping.observation);
      return bound;
    }
    if (observe_) return feed_observe_line();
    if (mapping.states) return feed_given(given_states());
    if (task_ != nullptr && !box_replaces_task() && context_.plant_states.empty())
      return feed_plain(task_->state_names, false);
    if (const Names& named = file_.binding.state_names; !named.empty() && knows(named))
      return feed_states(file_, named, true);
    return feed_unnamed();
  }

  /// The states of the policy's task become its observation as they did there.
  [[nodiscard]] BoundInputs feed_plain(const Names& states, bool order_is_given) const {
    const bool is_of_task = task_ != nullptr && std::ranges::is_permutation(states, task_->state_names);
    if (is_of_task && !task_->observation_map.empty()) return feed_expressions(file_, states, task_->observation_map);
    return feed_states(file_, is_of_task && !order_is_given ? task_->state_names : states, order_is_given);
  }

  [[nodiscard]] BoundInputs feed_given(const Names& states) const {
    if (const Names& named = file_.binding.state_names; states != named && std::ranges::is_permutation(states, named)) {
      refuse("--state gives {}, but the metadata of {} says that it takes {}; leave --state out, or give --observation",
             abridge(states), file_.name, abridge(named));
    }
    return feed_plain(states, true);
  }

  [[nodiscard]] BoundInputs feed_observe_line() const {
    if (observe_->inputs != inputs()) {
      refuse("{}:{}: this observes {}, but {} takes {}", program_name(), observe_->line,
             counted(observe_->inputs, "value"), file_.name, counted(inputs(), "input"));
    }
    if (request_.mapping.states)
      refuse("{}:{}: this line gives the network's inputs, and so does --state; leave one out", program_name(),
             observe_->line);
    const Program& program = context_.program->program;
    const Names declared = program.states.empty() ? Names() : program.variables();
    BoundInputs bound =
        feed_expressions(file_, context_.plant_names.empty() ? declared : context_.plant_names, observe_->expressions);
    bound.follows_observe_line = true;
    return bound;
  }

  [[nodiscard]] BoundInputs feed_unnamed() const {
    const Names declared = declared_states();
    const BoxOption box(request_.box.value_or(""));
    if (declared.size() == inputs()) return feed_plain(declared, false);
    if (request_.box_gives_order && box.names().size() == inputs()) return feed_states(file_, box.names(), false);
    const bool may_guess = context_.log != nullptr && context_.comparison != BindingContext::Comparison::kByCaller;
    if (may_guess && declared.size() < inputs()) return guess_from_log();
    if (!declared.empty()) return feed_plain(declared, false);
    if (context_.program != nullptr)
      refuse("{} has no state lines, so the order of the network's inputs is not known; give --state or --observation",
             program_name());
    // Where one range serves for all, their names and their order make no difference.
    return feed_states(file_, box.names().empty() || box.covers_all() ? numbered_names("s", inputs()) : box.names(),
                       false);
  }

  [[nodiscard]] BoundInputs guess_from_log() const {
    BoundInputs bound = feed_states(file_, likely_states(*context_.log, inputs()), false);
    const auto is_named = [&](const Binding::Input& input) {
      const auto is_its = [&](const std::string& state) { return is_named_after(state, input.name); };
      return std::ranges::all_of(input.fed_by, is_its) && (input.width == 1 || counts_up(input.fed_by));
    };
    if (std::ranges::all_of(bound.binding.inputs, is_named)) return bound;
    constexpr std::size_t kMostStatesSpelt = 8;
    std::erase_if(bound.binding.assumptions,
                  [](const Assumption& each) { return each.kind == Assumption::Kind::kStateOrder; });
    bound.binding.assume(
        Assumption::Kind::kStateOrder, "--state",
        fmt::format("its inputs are taken to be {}, in the order of {}; confirm or change that with --state {}",
                    abridge(bound.states, 6), context_.log->name(),
                    shell_word(bound.states.size() <= kMostStatesSpelt ? literal_list(bound.states)
                                                                       : patterns_for(bound.states, *context_.log))));
    return bound;
  }

  /// Whether the states that the model's metadata names are those that the other inputs speak of.
  [[nodiscard]] bool knows(const Names& named) const {
    if (const Names declared = declared_states(); !declared.empty()) return includes_all(declared, named);
    if (context_.log != nullptr) return context_.log->has_all(named);
    const BoxOption box(request_.box.value_or(""));
    return includes_all(named, box.names());
  }

  /// A box may name the network's own inputs, in place of its task's states.
  [[nodiscard]] bool box_replaces_task() const {
    const BoxOption box(request_.box.value_or(""));
    const auto is_of_task = [&](const std::string& name) { return std::ranges::count(task_->state_names, name) > 0; };
    return context_.program == nullptr && box.names().size() == inputs() &&
           std::ranges::none_of(box.names(), is_of_task);
  }

  /// Rules take the states themselves. So their teacher's line can be left out for them, and no other can.
  void require_teachers_observation() const {
    const Names read = parse_observation(observe_->expressions, {}).states;
    const std::string written = without_spaces(observe_->expressions);
    const std::map<std::string, std::string>& meta = file_.policy.provenance;
    const bool is_of_teacher =
        (task_ != nullptr && written == without_spaces(task_->observation_map)) ||
        (meta.contains("observation") ? written == without_spaces(meta.at("observation"))
                                      : meta.contains("teacher") && observe_->inputs != file_.policy.states.size());
    const bool only_lists_states = read.size() == observe_->inputs && written == without_spaces(join(read, ","));
    if (includes_all(file_.policy.states, read) && (is_of_teacher || only_lists_states)) return;
    refuse(
        "{}:{}: {} is a policy of rules, which reads {} by name, so this line would not reach it; export the rules to "
        "ONNX and verify that, or remove the line",
        program_name(), observe_->line, file_.name, abridge(file_.policy.states));
  }

  void require_same_noise(const std::string& observation) const {
    const Names read = parse_observation(observation, {}).states;
    for (const std::string& name : parse_observation(observe_->expressions, {}).states) {
      const bool is_noise =
          std::ranges::count(context_.plant_names, name) > std::ranges::count(context_.plant_states, name);
      if (!is_noise || std::ranges::count(read, name) > 0) continue;
      refuse("{}:{}: this line observes {}, which --observation would leave out; leave out one of the two",
             program_name(), observe_->line, print_name(name));
    }
  }

  void note_clip(BoundInputs& bound) const {
    bound.binding.assumptions.push_back(
        {Assumption::Kind::kClip, "--action",
         fmt::format("{0}: its actions are clipped to -{1} to {1}, as in {2}, where it was trained", file_.name,
                     task_->action_limit, task_->name),
         true});
  }

  /// A state that only seems to feed the network would give a verdict about something other than what was meant.
  void require_declared_states_fed(const BoundInputs& bound) const {
    const Program& program = context_.program->program;
    const Names declared = declared_states();
    const Names fed = bound.observation == Graph::kInputNode ? bound.states : parse_observation(bound.text, {}).states;
    const auto undeclared =
        std::ranges::find_if(fed, [&](const std::string& name) { return std::ranges::count(declared, name) == 0; });
    for (const std::string& name : declared) {
      if (std::ranges::count(fed, name) > 0) continue;
      const auto state = std::ranges::find(program.states, name, &State::name);
      const std::string place =
          state == program.states.end() ? program_name() : fmt::format("{}:{}", program_name(), state->source.line);
      for (const Binding::Memory& memory : bound.binding.memory) {
        if (!file_.onnx || file_.onnx->options.memory || !is_named_after(name, memory.input)) continue;
        refuse(
            "{}: {} is a state here, but {} of {} is taken as memory, which {} feeds; give --memory none if it is a "
            "state, or --memory {}",
            place, print_name(name), quote(memory.input), file_.name, quote(memory.output),
            shell_word(memory.input + '=' + memory.output));
      }
      // A program of rules may describe the robot in other terms than the network's, if a log has both.
      const bool is_described_otherwise = !program.neurons.empty() && context_.log != nullptr;
      if (undeclared == fed.end() || !context_.plant_states.empty() || is_described_otherwise) continue;
      refuse("{}: {} does not feed {}, which takes the undeclared {}; rename the state, or add an observe line", place,
             print_name(name), file_.name, print_name(*undeclared));
    }
  }

  void match_neurons(BoundInputs& bound) const {
    Binding& binding = bound.binding;
    const Program& program = context_.program->program;
    const Names own = program.neuron_names();
    bound.neuron_positions = layer_positions(*context_.program, binding);
    const auto in_layer =
        own.size() - static_cast<std::size_t>(std::ranges::count(bound.neuron_positions, std::optional<std::size_t>()));
    if (in_layer == 0) return;
    const auto assume_layer = [&](const std::string& what) {
      binding.assume(Assumption::Kind::kLayer, "--layer",
                     fmt::format("{}; --layer {} confirms that", what, shell_word(binding.layer)));
      binding.assumptions.back().settled = request_.is_layer_named;
    };
    if (in_layer < binding.neurons) {
      assume_layer(fmt::format("{} has {} of the {} of this layer, and is taken to be extracted from it",
                               program_name(), in_layer, counted(binding.neurons, "neuron")));
    } else if (in_layer == own.size() && !includes_all(numbered_names("z", binding.neurons), own)) {
      bound.notes.push_back(fmt::format("{} are taken as the layer's neurons, in order.", abridge(own)));
      if (own.size() > 1 && !counts_up(own))
        assume_layer(
            fmt::format("{} of {} are taken as the layer's neurons, in that order", abridge(own), program_name()));
    }
  }

  const NetworkRequest& request_;
  const BindingContext& context_;
  const PolicyFile& file_;
  const Task* task_;
  std::optional<ObserveLine> observe_;
};

}  // namespace

BoundInputs bind_policy(const NetworkRequest& request, const BindingContext& context) {
  return Binder(request, context).bind();
}

void require_every_step(const PolicyFile& policy, const TraceSource& source) {
  if (policy.policy.graph.is_recurrent() && (source.where || source.files.drop_missing))
    refuse("{} is recurrent, so it must see every step: leave out --where and --drop-missing", policy.name);
}

Trace open_log(const PolicyFile& policy, const TraceSource& source, const Program& program, Passes passes) {
  require_every_step(policy, source);
  return open_trace(source, program, passes).trace;
}

}  // namespace lpcheck
