#include "frontends/binding/robot/robot_binding.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <filesystem>
#include <set>

#include "frontends/binding/robot/terms.hpp"
#include "frontends/formats/onnx/metadata.hpp"
#include "frontends/io/read_files.hpp"
#include "grammar/requirement.hpp"
#include "lib/model/bound_inputs.hpp"
#include "lib/robot/driving.hpp"
#include "lib/support/error.hpp"
#include "lib/support/text.hpp"

namespace lpcheck {
namespace {

/// Times are written as decimals, and few of those are exact multiples of a timestep in binary.
constexpr double kSlackInSteps = 1e-6;

void at_line(const Statement& statement, const std::string& file, const std::function<void()>& work) {
  read_statement(statement, file, [&](const StatementReader& /*reader*/) { work(); });
}

PhysicsModel model_of(const RobotBlock& block, const std::string& file) {
  const std::string path = std::filesystem::path(file).parent_path() / block.model.values[0][0].text;
  ReadFiles::note(path);
  try {
    return PhysicsModel(path);
  } catch (const InputError& error) {
    refuse("{}:{}: {}", file, block.model.statement.source.line, error.what());
  }
}

/// Whether a trace has a column of that name beside its states.
bool is_column_of_trace(const std::string& name) {
  const std::string lower = lower_case(name);
  return lower == "episode" || lower == "step" || lower == "reward" ||
         (lower.size() > 1 && (lower[0] == 'a' || lower[0] == 'z') &&
          lower.find_first_not_of("0123456789", 1) == std::string::npos);
}

class RobotCompiler {
 public:
  explicit RobotCompiler(const ProgramFile& file)
      : block_(read_robot(file.program, file.name)),
        plant_{file.name, model_of(block_, file.name)},
        terms_(block_, plant_) {}

  RobotPlant compile(const ProgramFile& requirements, std::span<const std::string> named_states) && {
    set_times();
    for (const PlantLine& line : block_.lets) std::ignore = terms_.named(line.name);
    with(block_.start, [&](const syntax::Tokens& key) {
      if (key.size() != 2 || key.back().text != "key")
        throw syntax::Fault(key.front().offset, "expected key(\"NAME\")");
      plant_.keyframe = terms_.id_of(ModelPart::kKey, key.front());
    });
    for (const RobotChange& change : block_.settings) plant_.settings.push_back(assignment_of(change));
    for (const RobotChange& change : block_.events) {
      RobotPlant::Event& event = plant_.events.emplace_back(RobotPlant::Event{.changes = assignment_of(change)});
      at_line(change.statement, plant_.file, [&] { event.time = time_of(change.time); });
    }
    require_pairs_changed_too();
    set_control();
    set_observation(named_states);
    with(block_.reward, [&](const syntax::Tokens& value) {
      const Registers values = arithmetic().values_of(value);
      if (values.size() > 1)
        throw syntax::Fault(value.front().offset,
                            fmt::format("a reward is one number, and this has {}; sum() adds them", values.size()));
      plant_.reward = values.front();
    });
    with(block_.stop, [&](const syntax::Tokens& formula) {
      std::vector<RobotRequirement::Comparison> unused;
      plant_.stops = arithmetic().condition_of(arithmetic().formula_of(formula), unused).holds;
    });
    for (const Requirement& each : read_requirements(requirements.program, requirements.name))
      at_line(each.statement, requirements.name, [&] { plant_.requirements.push_back(requirement_of(each)); });
    return std::move(plant_);
  }

 private:
  RobotArithmetic& arithmetic() { return terms_.arithmetic(); }

  void with(const std::optional<RobotLine>& line, const std::function<void(const syntax::Tokens& value)>& take) const {
    if (line) at_line(line->statement, plant_.file, [&] { std::ranges::for_each(line->values, take); });
  }

  void set_times() {
    constexpr double kMostPhysicsSteps = 1e8;
    const double timestep = plant_.model.timestep();
    with(block_.period, [&](const syntax::Tokens& seconds) {
      const double steps = syntax::to_number(seconds).to_double() / timestep;
      if (!(steps > 0.5 && steps <= kMostPhysicsSteps) || std::abs(steps - std::round(steps)) > kSlackInSteps * steps)
        throw syntax::Fault(
            seconds.front().offset,
            fmt::format("the period must be a whole number of the model's timesteps of {} s", timestep));
      plant_.substeps = static_cast<std::size_t>(std::round(steps));
    });
    with(block_.horizon, [&](const syntax::Tokens& seconds) {
      const double horizon = syntax::to_number(seconds).to_double();
      if (!(horizon / plant_.period() >= 1 - kSlackInSteps && horizon / timestep <= kMostPhysicsSteps)) {
        throw syntax::Fault(seconds.front().offset, fmt::format("the horizon must be from one period to {:.0f} s",
                                                                kMostPhysicsSteps * timestep));
      }
      plant_.steps = static_cast<std::size_t>(std::ceil(horizon / plant_.period() - kSlackInSteps));
    });
  }

  Register time_of(const syntax::Tokens& time) {
    const Register seconds = terms_.fixed_number(time, "the time of a change");
    const double horizon = static_cast<double>(plant_.steps) * plant_.period();
    if (const double known = plant_.calculation.constant(seconds).value_or(0); !(known >= 0 && known < horizon))
      throw syntax::Fault(time.front().offset, fmt::format("this is not within a run, which lasts {:.6g} s", horizon));
    return seconds;
  }

  RobotPlant::Assignment assigned(const std::vector<PhysicsAddress>& addresses, const syntax::Tokens& value,
                                  std::string_view target) {
    Registers values = arithmetic().values_of(value);
    if (values.size() == 1) values.resize(addresses.size(), Register(values.front()));
    if (values.size() != addresses.size()) {
      throw syntax::Fault(value.front().offset, fmt::format("this gives {}, but {} {}", counted(values.size(), "value"),
                                                            target, addresses.size()));
    }
    RobotPlant::Assignment assignment;
    for (std::size_t i = 0; i < values.size(); ++i) assignment.emplace_back(addresses[i], values[i]);
    return assignment;
  }

  RobotPlant::Assignment assignment_of(const RobotChange& change) {
    RobotPlant::Assignment assignment;
    at_line(change.statement, plant_.file, [&] {
      assignment = assigned(terms_.place_of(change.place), change.value, "the left side has");
      for (const auto& [address, value] : assignment) {
        if (change.time.empty()) terms_.require_known_at_start({value}, change.value.front());
      }
    });
    return assignment;
  }

  /// The contacts of a pair take nothing from its geoms, so a slippery floor would leave the feet their grip.
  void require_pairs_changed_too() const {
    const PhysicsModel& model = plant_.model;
    std::set<PhysicsAddress> changed;
    const auto add = [&](const RobotPlant::Assignment& line) {
      for (const auto& entry : line) changed.insert(entry.first);
    };
    std::ranges::for_each(plant_.settings, add);
    std::ranges::for_each(plant_.events, add, &RobotPlant::Event::changes);
    for (const char* field : {"friction", "solref", "solimp"}) {
      const auto is_changed = [&](ModelPart part, std::size_t id) {
        return std::ranges::any_of(model.addresses(part, id, field),
                                   [&](PhysicsAddress each) { return changed.contains(each); });
      };
      for (std::size_t pair = 0; pair < model.pairs().size(); ++pair) {
        for (const std::size_t geom : model.pairs()[pair]) {
          if (!is_changed(ModelPart::kGeom, geom) || is_changed(ModelPart::kPair, pair)) continue;
          refuse(
              "{}:{}: this plant changes the {} of geom {}, but {} declares its contacts as a pair, which has its own; "
              "set pairs.{} or pair(\"NAME\").{} for those",
              plant_.file, block_.heading.source.line, field, quote(model.names(ModelPart::kGeom)[geom]), model.name(),
              field, field);
        }
      }
    }
  }

  void set_control() {
    if (!block_.control && !plant_.action.empty())
      refuse("{}:{}: this plant does not say what an action does; add a line such as \"ctrl = a\"", plant_.file,
             block_.heading.source.line);
    with(block_.control, [&](const syntax::Tokens& value) {
      plant_.control =
          assigned(terms_.controls(), value, block_.joints ? "the joints line has" : "the model's actuators are");
    });
    Registers used;
    for (const auto& [address, value] : plant_.control) used.push_back(value);
    for (const RobotPlant::History& history : plant_.histories)
      std::ranges::copy(history.sources, std::back_inserter(used));
    plant_.uses_action =
        std::ranges::find_first_of(plant_.action, plant_.calculation.routine_for(used).inputs) != plant_.action.end();
  }

  void set_observation(std::span<const std::string> named_states) {
    with(block_.observe, [&](const syntax::Tokens& value) {
      std::ranges::copy(arithmetic().values_of(value), std::back_inserter(plant_.observation));
    });
    std::map<std::string, std::size_t> uses;
    for (const Register value : plant_.observation) {
      std::string name = arithmetic().label_of(value).name();
      if (name.empty()) name = fmt::format("obs{}", plant_.state_names.size());
      if (is_column_of_trace(name)) name += "_observed";
      while (++uses[name] > 1) name += fmt::format("_{}", uses[name]);
      plant_.state_names.push_back(name);
    }
    // Rules need no `observe` line, since they take what they name.
    for (const std::string& name : block_.observe ? std::span<const std::string>() : named_states) {
      at_line(block_.heading, plant_.file, [&] {
        const Registers values = terms_.named({syntax::Op::kName, name, 0});
        if (values.size() > 1)
          throw syntax::Fault(
              0, fmt::format("the policy takes {} as one number, and here it is {}", quote(name), values.size()));
        plant_.observation.push_back(values.front());
        plant_.state_names.push_back(name);
      });
    }
    const std::vector<std::string> built_in = split_list("time,qpos,qvel,q,dq,a,ctrl,pi");
    for (std::size_t s = 0; s < plant_.observation.size(); ++s) {
      if (std::ranges::count(built_in, plant_.state_names[s]) == 0)
        terms_.add_name(plant_.state_names[s], plant_.observation[s]);
    }
  }

  RobotRequirement requirement_of(const Requirement& written) {
    const std::size_t place = written.statement.text.size() - written.text.size();
    if (!written.timing) {
      throw syntax::Fault(
          place,
          "with a simulated plant, a requirement starts with always or eventually; to prove one about a "
          "single step, put it in a file of its own");
    }
    const Timing& timing = *written.timing;
    const double first = std::ceil(timing.from.to_double() / plant_.period() - kSlackInSteps);
    const auto end = static_cast<double>(plant_.steps);
    const double last = timing.to ? std::floor(timing.to->to_double() / plant_.period() + kSlackInSteps) : end;
    if (first > end || last > end)
      throw syntax::Fault(place, fmt::format("this window goes beyond the horizon of {:.6g} s", end * plant_.period()));
    if (first > last) throw syntax::Fault(place, "no step of the policy lies within this window");
    RobotRequirement made{written.name,
                          written.text,
                          written.line(),
                          timing.is_always,
                          static_cast<std::size_t>(first),
                          static_cast<std::size_t>(last),
                          timing.allowed_rate.to_double()};
    Formula claim = arithmetic().formula_of(written.conclusion);
    const Formula premise = written.premise.empty() ? constant(true) : arithmetic().formula_of(written.premise);
    if (!written.premise.empty()) claim = disjunction({claim, negation(premise)});
    made.condition = arithmetic().condition_of(claim, made.comparisons);
    std::vector<RobotRequirement::Comparison> unused;
    made.meets_premise = arithmetic().condition_of(premise, unused).holds;
    if (made.is_always && claim.kind == Formula::Kind::kAnd) {
      for (const Formula& part : claim.operands) made.parts.push_back(arithmetic().condition_of(part, unused).margin);
    }
    if (plant_.calculation.constant(made.condition.holds))
      throw syntax::Fault(place, "this is the same in every run, so it tests nothing");
    return made;
  }

  RobotBlock block_;
  RobotPlant plant_;
  RobotTerms terms_;
};

/// Without a `joints` line the order is the model's, which need not be the one that the policy was trained with.
void require_order_of_joints(const ProgramFile& file, const RobotPlant& plant, const PolicyFile& policy,
                             std::vector<std::string> trained) {
  std::vector<std::string> driven;
  for (const PhysicsModel::Actuator& each : plant.model.actuators()) {
    if (each.joint) driven.push_back(plant.model.names(ModelPart::kJoint)[*each.joint]);
  }
  if (driven == trained || !std::ranges::is_permutation(driven, trained)) return;
  std::ranges::transform(trained, trained.begin(), quote);
  refuse(
      "{}: the metadata of {} has the joints in another order than the actuators of {}; add this line to the plant:\n  "
      "joints {}",
      file.name, policy.name, plant.model.name(), join(trained, ", "));
}

void require_policy_fits(const ProgramFile& file, const RobotPlant& plant, const PolicyFile& policy) {
  const RobotBlock block = read_robot(file.program, file.name);
  const std::size_t inputs = policy.policy.graph.inputs();
  if (!policy.rules && !block.observe)
    refuse("{} has no observe line, to give the {} of {}", file.name, counted(inputs, "input"), policy.name);
  if (!policy.rules && plant.observation.size() != inputs) {
    refuse("{}:{}: this observes {} ({}), but {} takes {}", file.name, block.observe->statement.source.line,
           counted(plant.observation.size(), "value"), abridge(plant.state_names), policy.name,
           counted(inputs, "input"));
  }
  const std::map<std::string, std::string> meta = onnx_metadata(policy);
  if (meta.contains("joint_names") && !block.joints)
    require_order_of_joints(file, plant, policy, split_list(meta.at("joint_names")));
  // Twice as many may be a mean and its spread, of which the binder says more.
  if (const std::size_t actions = policy.binding.action_width;
      actions != plant.action.size() && actions != 2 * plant.action.size()) {
    const std::vector<std::string>& names = plant.model.names(block.joints ? ModelPart::kJoint : ModelPart::kActuator);
    refuse("{}:{}: this has {} ({} has {}), but {} gives {}; a joints line lists those that the policy drives",
           file.name, (block.joints ? *block.joints : block.model).statement.source.line,
           counted(plant.action.size(), block.joints ? "joint" : "actuator"), plant.model.name(), abridge(names),
           policy.name, counted(actions, "action"));
  }
}

}  // namespace

RobotPlant compile_robot(const ProgramFile& file, const ProgramFile& requirements,
                         std::span<const std::string> named_states) {
  return RobotCompiler(file).compile(requirements, named_states);
}

Task bind_robot(const ProgramFile& file, const PolicyFile* policy, const ProgramFile* requirements) {
  if (!has_model(file.program))
    refuse("{} has no plant with a model, so there is nothing to simulate; lpcheck init --model drafts one", file.name);
  auto plant = std::make_shared<const RobotPlant>(
      compile_robot(file, requirements != nullptr ? *requirements : file,
                    policy != nullptr ? policy->policy.states : std::vector<std::string>()));
  if (policy != nullptr) require_policy_fits(file, *plant, *policy);
  Task task = robot_task(std::move(plant));
  if (policy != nullptr) task.action_limit = acting_policy(*policy).action_limit.value_or(task.action_limit);
  return task;
}

}  // namespace lpcheck
