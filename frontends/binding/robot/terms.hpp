#pragma once

#include <map>
#include <set>
#include <string>

#include "frontends/binding/robot/arithmetic.hpp"
#include "grammar/robot.hpp"

namespace lpcheck {

/// What the names in a robot's plant stand for. It adds to the plant, which must outlive it, as must the block. What it
/// cannot find is a syntax::Fault that lists what there is.
class RobotTerms {
 public:
  RobotTerms(const RobotBlock& block, RobotPlant& plant);

  [[nodiscard]] RobotArithmetic& arithmetic() { return arithmetic_; }
  /// From now on, that name stands for the value, unless the plant has it already.
  void add_name(const std::string& name, Register value) { named_.emplace(name, Registers{value}); }
  Registers named(const syntax::Token& name);

  /// What a line may write to.
  std::vector<PhysicsAddress> place_of(std::span<const syntax::Token> place);
  /// In the policy's order.
  [[nodiscard]] std::vector<PhysicsAddress> controls() const;
  [[nodiscard]] std::size_t id_of(ModelPart part, const syntax::Token& name) const;
  /// One number that is known before a run starts.
  Register fixed_number(std::span<const syntax::Token> expression, std::string_view what);
  /// It may also depend on the model and on the state of the keyframe.
  void require_known_at_start(const Registers& values, const syntax::Token& place) const;

 private:
  using Label = RobotArithmetic::Label;
  using Term = std::span<const syntax::Token>;

  void choose_joints();
  Registers look_up(Term term);
  Registers let(const PlantLine& line, const syntax::Token& use);
  std::optional<Registers> built_in(const syntax::Token& name);
  Registers call(Term term);
  Registers member(Term term);
  Registers of_keyframe(std::size_t key, const syntax::Token& field);
  Registers delay(Term source, Term seconds);
  Registers history(const std::vector<Term>& arguments);
  /// A list for each thing that it is a field of.
  [[nodiscard]] std::vector<std::vector<PhysicsAddress>> fields_of(Term term) const;
  /// The positions or the velocities of the policy's joints, among all those of the model or of a keyframe.
  [[nodiscard]] std::vector<PhysicsAddress> of_joints(const std::vector<PhysicsAddress>& all,
                                                      bool are_velocities) const;
  Registers probes(const std::vector<PhysicsAddress>& addresses, const std::string& stem, const std::string& text,
                   std::vector<std::string> elements = {});
  [[nodiscard]] std::vector<std::string> coordinate_names(bool are_velocities) const;

  const RobotBlock& block_;
  RobotPlant& plant_;
  const PhysicsModel& model_;
  RobotArithmetic arithmetic_;
  /// In the policy's order. An actuator of a tendon has no joint, so there may be fewer joints.
  std::vector<std::size_t> actuators_;
  std::vector<std::size_t> joints_;
  std::map<std::string, Registers> named_;
  std::set<std::string> being_defined_;
};

/// A joint's or an actuator's, as part of a state's name.
std::string short_name(const PhysicsModel& model, ModelPart part, std::size_t id);

}  // namespace lpcheck
