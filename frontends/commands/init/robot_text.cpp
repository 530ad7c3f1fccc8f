#include "frontends/commands/init/robot_text.hpp"

#include <algorithm>
#include <charconv>
#include <cmath>
#include <map>

#include "frontends/formats/onnx/metadata.hpp"
#include "lib/support/error.hpp"
#include "lib/support/text.hpp"

namespace lpcheck {
namespace {

struct ObservedTerm {
  std::string text;
  std::size_t width = 0;
};

std::string as_vector(const std::vector<std::string>& items) {
  return items.size() == 1 ? items.front() : '[' + join(items, ", ") + ']';
}

class RobotDraft {
 public:
  RobotDraft(const PhysicsModel& model, const PolicyFile& policy)
      : model_(model), policy_(policy), meta_(onnx_metadata(policy)), actions_(policy.binding.action_width) {
    const auto free = std::ranges::find(model.joints(), kFreeJointPositions, &PhysicsModel::Joint::positions);
    if (free != model.joints().end() && !model.names(ModelPart::kBody)[free->body].empty()) base_ = *free;
    const std::vector<std::string>& keys = model.names(ModelPart::kKey);
    if (!keys.empty() && !keys.front().empty())
      key_ = quote(std::ranges::count(keys, "home") > 0 ? "home" : keys.front());
  }

  std::string text(const std::string& model_path) && {
    constexpr double kUsualPeriod = 0.02;
    const double period = std::max(1.0, std::round(kUsualPeriod / model_.timestep())) * model_.timestep();
    const std::string timing = fmt::format("  period {:.9g}{}\n  horizon 4\n", period,
                                           guess("the period", "the seconds between actions in training"));
    const std::string joints = joints_line();
    const std::string observed = observe_line();
    const std::string control = control_lines();
    return fmt::format(
        "# Check each guess against how the policy was trained, and then remove the meta line. Nothing passes until "
        "then.\n"
        "format 2\nmeta {} = {}\n\nplant {{\n  model {}\n{}{}{}{}{}}}\n\n{}{}\n{}",
        stored_name(Assumption::Kind::kModel), quote("lpcheck init guessed " + join(guessed_, ", ")), quote(model_path),
        timing, joints, varied_lines(), control, reward_line(), key_ ? fmt::format("start key({})\n", *key_) : "",
        observed, requirement_line());
  }

 private:
  static constexpr std::size_t kFreeJointPositions = 7;

  /// The comment for a line that is one.
  std::string guess(const std::string& what, std::string_view advice) {
    guessed_.push_back(what);
    return fmt::format("  # a guess: {}", advice);
  }

  /// One for all the joints, or one for each.
  [[nodiscard]] std::optional<std::string> numbers(const std::string& key) const {
    if (!meta_.contains(key)) return std::nullopt;
    std::vector<std::string> items = split_list(meta_.at(key));
    for (std::string& item : items) {
      double value = 0;
      const auto [end, error] = std::from_chars(item.data(), item.data() + item.size(), value);
      if (error != std::errc() || end != item.data() + item.size() || !std::isfinite(value))
        refuse("{}: {} in its metadata has {}, which is no number", policy_.name, key, quote(item));
      item = fmt::format("{}", value);
    }
    if (items.size() != 1 && items.size() != actions_)
      refuse("{}: {} in its metadata has {}, and it gives {}", policy_.name, key, counted(items.size(), "number"),
             counted(actions_, "action"));
    return as_vector(items);
  }

  std::string joints_line() {
    if (!meta_.contains("joint_names")) {
      for (std::size_t a = 0; a < model_.actuators().size(); ++a) actuators_.push_back(a);
      if (actuators_.size() != actions_) {
        refuse("{} gives {}, but {} has {} ({})", policy_.name, counted(actions_, "action"), model_.name(),
               counted(actuators_.size(), "actuator"), abridge(model_.names(ModelPart::kActuator)));
      }
      return guess("the order of the joints",
                   "the policy's joints are in the order of the model's actuators; a joints line gives another") +
             '\n';
    }
    std::vector<std::string> names = split_list(meta_.at("joint_names"));
    for (std::string& name : names) {
      const auto drives_it = [&](const PhysicsModel::Actuator& each) {
        return each.joint && model_.names(ModelPart::kJoint)[*each.joint] == name;
      };
      const auto actuator = std::ranges::find_if(model_.actuators(), drives_it);
      if (actuator == model_.actuators().end()) {
        refuse("the metadata of {} names the joint {}, and no actuator of {} drives such a joint (its joints are {})",
               policy_.name, quote(name), model_.name(), abridge(model_.names(ModelPart::kJoint), names.size() + 1));
      }
      actuators_.push_back(static_cast<std::size_t>(actuator - model_.actuators().begin()));
      name = quote(name);
    }
    return fmt::format("  joints {}\n", join(names, ", "));
  }

  [[nodiscard]] std::string base_name() const { return quote(model_.names(ModelPart::kBody)[base_->body]); }

  [[nodiscard]] std::optional<std::string> sensor(PhysicsModel::Sensor::Kind kind) const {
    for (std::size_t s = 0; s < model_.sensors().size(); ++s) {
      if (model_.sensors()[s].kind == kind && !model_.names(ModelPart::kSensor)[s].empty())
        return fmt::format("sensor({})", quote(model_.names(ModelPart::kSensor)[s]));
    }
    return std::nullopt;
  }

  /// By the names that mjlab and Isaac Lab give them.
  [[nodiscard]] std::map<std::string, ObservedTerm> usual_terms() const {
    std::map<std::string, ObservedTerm> terms{
        {"joint_pos", {"q - home", actions_}}, {"joint_vel", {"dq", actions_}}, {"actions", {"a", actions_}}};
    if (!base_) return terms;
    const std::size_t first = base_->velocity;
    std::vector<std::string> in_own_frame;
    for (std::size_t axis = 0; axis < 3; ++axis) {
      in_own_frame.push_back(fmt::format("sum([frame[{}], frame[{}], frame[{}]] * qvel[{}:{}])", axis, axis + 3,
                                         axis + 6, first, first + 3));
    }
    using enum PhysicsModel::Sensor::Kind;
    terms["base_lin_vel"] = {sensor(kVelocimeter).value_or(as_vector(in_own_frame)), 3};
    terms["base_ang_vel"] = {sensor(kGyro).value_or(fmt::format("qvel[{}:{}]", first + 3, first + 6)), 3};
    terms["projected_gravity"] = {fmt::format("gravity({})", base_name()), 3};
    terms["command"] = terms["velocity_commands"] = {"[cmd_vx, cmd_vy, cmd_wz]", 3};
    return terms;
  }

  /// Nothing unless the terms are known, and fill the inputs a whole number of times.
  [[nodiscard]] std::optional<std::string> fitted(const std::vector<std::string>& names) const {
    const std::map<std::string, ObservedTerm> known = usual_terms();
    std::size_t width = 0;
    for (const std::string& name : names) {
      if (!known.contains(name)) return std::nullopt;
      width += known.at(name).width;
    }
    const std::size_t steps = policy_.policy.graph.inputs() / width;
    if (steps * width != policy_.policy.graph.inputs()) return std::nullopt;
    std::vector<std::string> parts;
    for (const std::string& name : names)
      parts.push_back(steps == 1 ? known.at(name).text : fmt::format("history({}, {})", known.at(name).text, steps));
    return join(parts, ", ");
  }

  std::string observe_line() {
    if (policy_.rules) return "";
    const std::string named = meta_.contains("observation_names") ? meta_.at("observation_names") : "";
    std::optional<std::string> terms = fitted(split_list(named));
    const bool is_known = terms && !terms->starts_with("history(");
    for (const std::string_view first : {"base_lin_vel,", ""}) {
      if (!terms && named.empty())
        terms = fitted(
            split_list(std::string(first) + "base_ang_vel,projected_gravity,command,joint_pos,joint_vel,actions"));
    }
    observation_ = terms.value_or(whole_state());
    if (is_known) return fmt::format("observe {}\n", observation_);
    return fmt::format("observe {}{}\n", observation_,
                       guess("the observation", named.empty() ? "the terms, their order and their scales"
                                                              : "the metadata names " + printable(named)));
  }

  /// Gymnasium's tasks see all but where they are on the ground. Zeros stand for whatever else the policy takes.
  [[nodiscard]] std::string whole_state() const {
    const std::size_t positions = model_.addresses(ModelPart::kWorld, 0, "qpos").size();
    const std::size_t all = positions + model_.addresses(ModelPart::kWorld, 0, "qvel").size();
    const std::size_t inputs = policy_.policy.graph.inputs();
    if (inputs + positions <= all) return join(std::vector<std::string>(inputs, "0"), ", ");
    std::vector<std::string> parts{inputs >= all ? "qpos" : fmt::format("qpos[{}:{}]", all - inputs, positions),
                                   "qvel"};
    parts.resize(2 + inputs - std::min(inputs, all), "0");
    return join(parts, ", ");
  }

  [[nodiscard]] bool observes(std::string_view name) const { return observation_.find(name) != std::string::npos; }

  std::string control_lines() {
    const auto is_servo = [&](std::size_t a) { return model_.actuators()[a].is_servo; };
    const bool has_servos = std::ranges::all_of(actuators_, is_servo);
    const std::string frame = observes("frame[") ? fmt::format("  let frame = body({}).xmat\n", base_name()) : "";
    if (!has_servos && !observes("home") && !meta_.contains("joint_stiffness"))
      return frame +
             fmt::format("  ctrl = a{}\n", guess("what an action does", "an action goes straight to the actuators"));
    const auto line = [&](const char* name, const std::string& key, const std::string& otherwise,
                          const std::string& what) {
      const std::optional<std::string> given = numbers(key);
      return fmt::format("  let {} = {}{}\n", name, given.value_or(otherwise),
                         given ? "" : guess(what, what + " in training"));
    };
    std::string text =
        frame + line("home", "default_joint_pos", key_ ? fmt::format("key({}).q", *key_) : "0", "the default pose");
    if (meta_.contains("default_joint_pos")) text += "  set q = home\n";
    text += line("scale", "action_scale", "0.25", "the scale of an action");
    if (has_servos) return text + "  ctrl = home + scale * a  # the gains are the model's\n";
    text += line("kp", "joint_stiffness", "25", "the stiffness");
    text += line("kd", "joint_damping", "0.5", "the damping");
    std::vector<std::string> gears;
    for (const std::size_t a : actuators_) gears.push_back(fmt::format("{}", model_.actuators()[a].gear));
    const std::string torque = "kp * (home + scale * a - q) - kd * dq";
    const bool is_geared = std::ranges::count(gears, "1") < std::ssize(gears);
    return text + fmt::format("  ctrl = {}\n", is_geared ? fmt::format("({}) / {}", torque, as_vector(gears)) : torque);
  }

  [[nodiscard]] std::string varied_lines() const {
    std::string text = observes("cmd_vx")
                           ? "  vary cmd_vx in [-0.5, 1]\n  vary cmd_vy in [-0.3, 0.3]\n  vary cmd_wz in [-0.5, 0.5]\n"
                           : "";
    text += "  vary strength in [0.9, 1.1]\n";
    if (base_) text += "  vary push in [0, 0.5]\n  vary angle in [-3.1416, 3.1416]\n";
    text += "  set actuators.strength *= strength\n";
    if (base_)
      text +=
          fmt::format("  at 1: qvel[{}:{}] += push * [cos(angle), sin(angle)]\n", base_->velocity, base_->velocity + 2);
    return text;
  }

  [[nodiscard]] std::string reward_line() const {
    const std::optional<std::string> speed = sensor(PhysicsModel::Sensor::Kind::kVelocimeter);
    if (!speed || !observes("cmd_vx")) return "  # reward = ...  # with one, policies are compared by what they earn\n";
    return fmt::format("  reward = exp(-4 * sum(({}[0:2] - [cmd_vx, cmd_vy])^2))  # for following the command\n",
                       *speed);
  }

  [[nodiscard]] std::string requirement_line() const {
    return base_ ? fmt::format("require stands: always gravity({})[2] <= -0.5\n", base_name())
                 : "require calm: always abs(qvel) <= 100\n";
  }

  const PhysicsModel& model_;
  const PolicyFile& policy_;
  std::map<std::string, std::string> meta_;
  std::size_t actions_;
  /// The free joint, if its body has a name.
  std::optional<PhysicsModel::Joint> base_;
  std::optional<std::string> key_;
  /// In the policy's order.
  std::vector<std::size_t> actuators_;
  std::string observation_;
  std::vector<std::string> guessed_;
};

}  // namespace

std::string robot_text(const std::string& model_path, const PhysicsModel& model, const PolicyFile& policy) {
  return RobotDraft(model, policy).text(model_path);
}

}  // namespace lpcheck
