#pragma once

#include <array>
#include <cstdint>
#include <map>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "lib/env/environment.hpp"

struct mjModel_;
struct mjData_;

/// All that lpcheck asks of MuJoCo, whose structures change from one version to the next.
namespace lpcheck {

/// Whether this lpcheck was built with MuJoCo. Without it, making a PhysicsModel is an InputError that says so.
bool has_mujoco();

/// The kinds of thing in a model. The world stands for what there is only one of.
enum class ModelPart : std::uint8_t { kWorld, kBody, kGeom, kPair, kJoint, kActuator, kSite, kSensor, kKey };

/// One number of a simulation.
struct PhysicsAddress {
  /// A row of the table of fields.
  std::size_t field = 0;
  std::size_t index = 0;
  auto operator<=>(const PhysicsAddress&) const = default;
};

enum class FieldKind : std::uint8_t {
  kConstant,  ///< of the model
  kState,
  kComputed,  ///< by MuJoCo from the others, so it cannot be set
};

/// A compiled MJCF model, which any number of simulations may share.
class PhysicsModel {
 public:
  struct Joint {
    /// Where it is in `qpos` and in `qvel`. A hinge or a slide has one number in each.
    std::size_t position = 0;
    std::size_t positions = 1;
    std::size_t velocity = 0;
    bool is_slide = false;
    std::size_t body = 0;
  };
  struct Actuator {
    /// Nothing unless it drives one hinge or slide.
    std::optional<std::size_t> joint;
    /// Whether its control is a position to hold.
    bool is_servo = false;
    double gear = 1;
  };
  struct Sensor {
    enum class Kind : std::uint8_t { kOther, kGyro, kVelocimeter };
    Kind kind = Kind::kOther;
    /// For those two kinds.
    std::size_t site = 0;
  };

  /// A file that cannot be used is an InputError.
  explicit PhysicsModel(const std::string& path);
  PhysicsModel(std::string name, std::string_view text);

  [[nodiscard]] const std::string& name() const { return name_; }
  /// Differs between models that MuJoCo compiles differently, wherever their files lie.
  [[nodiscard]] std::string fingerprint() const;
  [[nodiscard]] const SimulatorVersion& version() const { return version_; }
  [[nodiscard]] double timestep() const { return timestep_; }
  /// One for each, which is empty if it has no name.
  [[nodiscard]] const std::vector<std::string>& names(ModelPart part) const { return names_.at(part); }
  [[nodiscard]] const std::vector<Joint>& joints() const { return joints_; }
  [[nodiscard]] const std::vector<Actuator>& actuators() const { return actuators_; }
  [[nodiscard]] const std::vector<Sensor>& sensors() const { return sensors_; }
  /// The two geoms of each.
  [[nodiscard]] const std::vector<std::array<std::size_t, 2>>& pairs() const { return pairs_; }

  /// Such as `mass` for a body, or `qpos` for the world.
  [[nodiscard]] static std::vector<std::string> fields_of(ModelPart part);
  [[nodiscard]] static FieldKind kind_of(PhysicsAddress address);
  /// The field must be one of the part's.
  [[nodiscard]] std::vector<PhysicsAddress> addresses(ModelPart part, std::size_t id, std::string_view field) const;
  /// Of a keyframe's field, which nothing changes.
  [[nodiscard]] double constant_at(PhysicsAddress address) const;

 private:
  friend class Physics;
  void compile(const std::string& path, std::optional<std::string_view> text);

  std::string name_;
  std::shared_ptr<const mjModel_> model_;
  SimulatorVersion version_;
  double timestep_ = 0;
  std::map<ModelPart, std::vector<std::string>> names_;
  std::vector<Joint> joints_;
  std::vector<Actuator> actuators_;
  std::vector<Sensor> sensors_;
  std::vector<std::array<std::size_t, 2>> pairs_;
};

/// One simulation of a model, which must outlive it.
class Physics {
 public:
  /// `changed` are the model's constants that will be written to, if any.
  explicit Physics(const PhysicsModel& model, std::vector<PhysicsAddress> changed = {});

  /// It stays in place for as long as this exists.
  [[nodiscard]] double& at(PhysicsAddress address);
  /// One of the world's, such as `qvel`.
  [[nodiscard]] std::span<double> field(std::string_view name);

  /// Restores the model, and takes the state of a keyframe or else the model's own pose.
  void reset(std::optional<std::size_t> key);
  /// To be called after writing to the model's constants.
  void take_changes();
  /// Computes the sensors at the start. After a step they are those from before it, as in training.
  void forward();
  void step();
  /// Why the simulation is no longer to be believed, if so. MuJoCo itself would drop contacts or reset, and go on.
  [[nodiscard]] std::optional<std::string> instability() const;

 private:
  const PhysicsModel& source_;
  std::vector<PhysicsAddress> changed_;
  /// Both null if nothing is changed.
  std::shared_ptr<mjModel_> own_model_;
  std::shared_ptr<mjData_> scratch_;
  const mjModel_* model_ = nullptr;
  std::shared_ptr<mjData_> data_;
  /// By actuator.
  std::vector<double> strengths_;
  std::optional<std::string> error_;
};

}  // namespace lpcheck
