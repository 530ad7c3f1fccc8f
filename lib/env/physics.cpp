#include "lib/env/physics.hpp"

#include "lib/support/error.hpp"

#ifdef LPCHECK_HAS_MUJOCO

#include <mujoco/mujoco.h>
#include <zlib.h>

#include <algorithm>
#include <array>
#include <filesystem>
#include <mutex>

#include "lib/support/text.hpp"

namespace lpcheck {
namespace {

/// A run of numbers within one of MuJoCo's arrays.
struct Stretch {
  std::int64_t first;
  std::int64_t count;
};

struct Field {
  ModelPart part;
  std::string_view name;
  /// Neither is set for an actuator's strength, which is ours.
  mjtNum* (*of_model)(const mjModel* model);
  mjtNum* mjData::*of_data;
  Stretch (*locate)(const mjModel& model, std::int64_t id);
  FieldKind kind = FieldKind::kConstant;
};

template <mjtNum* mjModel::*member>
mjtNum* array_of(const mjModel* model) {
  return model->*member;
}

template <int kWidth>
Stretch row(const mjModel& /*model*/, std::int64_t id) {
  return {id * kWidth, kWidth};
}

template <auto size>
Stretch whole_row(const mjModel& model, std::int64_t id) {
  return {id * model.*size, model.*size};
}

Stretch degrees_of_freedom(const mjModel& model, std::int64_t joint) {
  const int type = model.jnt_type[joint];
  return {model.jnt_dofadr[joint], type == mjJNT_FREE ? 6 : type == mjJNT_BALL ? 3 : 1};
}

Stretch sensed(const mjModel& model, std::int64_t sensor) {
  return {model.sensor_adr[sensor], model.sensor_dim[sensor]};
}

const std::vector<Field>& field_table() {
  using enum ModelPart;
  using enum FieldKind;
  static const std::vector<Field> kFields{
      {kWorld, "qpos", nullptr, &mjData::qpos, whole_row<&mjModel::nq>, kState},
      {kWorld, "qvel", nullptr, &mjData::qvel, whole_row<&mjModel::nv>, kState},
      {kWorld, "ctrl", nullptr, &mjData::ctrl, whole_row<&mjModel::nu>, kState},
      {kWorld, "gravity", [](const mjModel* model) { return const_cast<mjtNum*>(model->opt.gravity); }, nullptr,
       row<3>},
      {kBody, "mass", array_of<&mjModel::body_mass>, nullptr, row<1>},
      {kBody, "inertia", array_of<&mjModel::body_inertia>, nullptr, row<3>},
      {kBody, "ipos", array_of<&mjModel::body_ipos>, nullptr, row<3>},
      {kBody, "xfrc_applied", nullptr, &mjData::xfrc_applied, row<6>, kState},
      {kBody, "xpos", nullptr, &mjData::xpos, row<3>, kComputed},
      {kBody, "xmat", nullptr, &mjData::xmat, row<9>, kComputed},
      {kGeom, "friction", array_of<&mjModel::geom_friction>, nullptr, row<3>},
      {kGeom, "solref", array_of<&mjModel::geom_solref>, nullptr, row<mjNREF>},
      {kGeom, "solimp", array_of<&mjModel::geom_solimp>, nullptr, row<mjNIMP>},
      {kGeom, "xpos", nullptr, &mjData::geom_xpos, row<3>, kComputed},
      {kPair, "friction", array_of<&mjModel::pair_friction>, nullptr, row<5>},
      {kPair, "solref", array_of<&mjModel::pair_solref>, nullptr, row<mjNREF>},
      {kPair, "solimp", array_of<&mjModel::pair_solimp>, nullptr, row<mjNIMP>},
      {kJoint, "damping", array_of<&mjModel::dof_damping>, nullptr, degrees_of_freedom},
      {kJoint, "armature", array_of<&mjModel::dof_armature>, nullptr, degrees_of_freedom},
      {kJoint, "frictionloss", array_of<&mjModel::dof_frictionloss>, nullptr, degrees_of_freedom},
      {kJoint, "stiffness", array_of<&mjModel::jnt_stiffness>, nullptr, row<1>},
      {kJoint, "qvel", nullptr, &mjData::qvel, degrees_of_freedom, kState},
      {kActuator, "strength", nullptr, nullptr, row<1>},
      {kActuator, "force", nullptr, &mjData::actuator_force, row<1>, kComputed},
      {kSite, "xpos", nullptr, &mjData::site_xpos, row<3>, kComputed},
      {kSite, "xmat", nullptr, &mjData::site_xmat, row<9>, kComputed},
      {kSensor, "data", nullptr, &mjData::sensordata, sensed, kComputed},
      {kKey, "qpos", array_of<&mjModel::key_qpos>, nullptr, whole_row<&mjModel::nq>},
      {kKey, "qvel", array_of<&mjModel::key_qvel>, nullptr, whole_row<&mjModel::nv>},
      {kKey, "ctrl", array_of<&mjModel::key_ctrl>, nullptr, whole_row<&mjModel::nu>},
  };
  return kFields;
}

const Field& field_named(ModelPart part, std::string_view name) {
  return *std::ranges::find_if(field_table(),
                               [&](const Field& field) { return field.part == part && field.name == name; });
}

/// Left to itself, MuJoCo prints to standard output, writes a log file, and waits for a key before it exits.
void take_over_mujoco_messages() {
  if (mju_user_error == nullptr) mju_user_error = [](const char* text) { refuse("MuJoCo: {}", printable(text)); };
  if (mju_user_warning == nullptr) mju_user_warning = [](const char* /*text*/) {};  // their counts are read
}

mjModel* compile_text(const std::string& name, std::string_view text, std::span<char> error) {
  const auto files = std::make_unique<mjVFS>();
  mj_defaultVFS(files.get());
#if mjVERSION_HEADER >= 320
  mj_addBufferVFS(files.get(), name.c_str(), text.data(), static_cast<int>(text.size()));
#else
  mj_makeEmptyFileVFS(files.get(), name.c_str(), static_cast<int>(text.size()));
  std::ranges::copy(text, static_cast<char*>(files->filedata[0]));
#endif
  mjModel* model = mj_loadXML(name.c_str(), files.get(), error.data(), static_cast<int>(error.size()));
  mj_deleteVFS(files.get());
  return model;
}

// These three are templates so that they can ask which members this version has.

template <typename Model>
bool has_one_control_each(const Model& model) {
  if constexpr (requires { model.nactuator; }) return model.nactuator == model.nu;
  return true;
}

template <typename Model>
void scale_joint_forces(const Model& from, Model& to, std::size_t joint, double factor) {
  if constexpr (requires { from.jnt_actfrcrange; }) {
    for (const std::size_t end : {2 * joint, 2 * joint + 1})
      to.jnt_actfrcrange[end] = factor * from.jnt_actfrcrange[end];
  }
}

template <typename Options>
SimulatorVersion version_of(const Options& options) {
  const auto named = [](int value, std::vector<std::string> names) {
    return value < std::ssize(names) ? names[static_cast<std::size_t>(value)] : std::to_string(value);
  };
  SimulatorVersion version{"MuJoCo", mj_versionString()};
  version.options = {{"timestep", options.timestep},
                     {"integrator", named(options.integrator, {"Euler", "RK4", "implicit", "implicitfast"})},
                     {"solver", named(options.solver, {"PGS", "CG", "Newton"})},
                     {"iterations", static_cast<double>(options.iterations)}};
  if constexpr (requires { options.ls_iterations; })
    version.options.emplace_back("ls_iterations", static_cast<double>(options.ls_iterations));
  version.options.insert(version.options.end(), {{"tolerance", options.tolerance},
                                                 {"cone", named(options.cone, {"pyramidal", "elliptic"})},
                                                 {"impratio", options.impratio},
                                                 {"noslip_iterations", static_cast<double>(options.noslip_iterations)},
                                                 {"disableflags", static_cast<double>(options.disableflags)},
                                                 {"enableflags", static_cast<double>(options.enableflags)}});
  return version;
}

std::map<ModelPart, std::vector<std::string>> names_in(const mjModel& model) {
  const auto names = [&](mjtObj type, std::int64_t count) {
    std::vector<std::string> all;
    for (int id = 0; id < count; ++id) {
      const char* name = mj_id2name(&model, type, id);
      all.emplace_back(name != nullptr ? name : "");
    }
    return all;
  };
  using enum ModelPart;
  return {{kWorld, {""}},
          {kBody, names(mjOBJ_BODY, model.nbody)},
          {kGeom, names(mjOBJ_GEOM, model.ngeom)},
          {kPair, names(mjOBJ_PAIR, model.npair)},
          {kJoint, names(mjOBJ_JOINT, model.njnt)},
          {kActuator, names(mjOBJ_ACTUATOR, model.nu)},
          {kSite, names(mjOBJ_SITE, model.nsite)},
          {kSensor, names(mjOBJ_SENSOR, model.nsensor)},
          {kKey, names(mjOBJ_KEY, model.nkey)}};
}

}  // namespace

bool has_mujoco() { return true; }

PhysicsModel::PhysicsModel(const std::string& path) : name_(printable(path)) {
  if (std::error_code unused; !std::filesystem::is_regular_file(path, unused))
    refuse("{}: there is no such file", name_);
  compile(path, std::nullopt);
}

PhysicsModel::PhysicsModel(std::string name, std::string_view text) : name_(std::move(name)) {
  compile("model.xml", text);
}

void PhysicsModel::compile(const std::string& path, std::optional<std::string_view> text) {
  static std::mutex compiling;
  const std::lock_guard lock(compiling);
  take_over_mujoco_messages();
  std::array<char, 1000> error{};
  mjModel* model =
      text ? compile_text(path, *text, error) : mj_loadXML(path.c_str(), nullptr, error.data(), error.size());
  if (model == nullptr) {
    std::ranges::replace(error, '\n', ' ');
    const std::string cause = printable(trim(error.data()));
    const bool is_unknown =
        cause.find("unrecognized") != std::string::npos || cause.find("invalid keyword") != std::string::npos;
    refuse(
        "{}: MuJoCo {} cannot load it: {}{}", name_, mj_versionString(), cause,
        is_unknown ? ". Unless that is a slip, the model needs a newer MuJoCo than this lpcheck was built with" : "");
  }
  model_.reset(model, mj_deleteModel);
  timestep_ = model->opt.timestep;
  if (!(timestep_ > 0)) refuse("{}: the timestep must be above 0", name_);
  if (!has_one_control_each(*model)) refuse("{}: lpcheck needs each actuator to have one control", name_);
  version_ = version_of(model->opt);
  names_ = names_in(*model);

  const auto index = [](int value) { return static_cast<std::size_t>(value); };
  for (int j = 0; j < model->njnt; ++j) {
    const int type = model->jnt_type[j];
    joints_.push_back({index(model->jnt_qposadr[j]),
                       type == mjJNT_FREE   ? 7U
                       : type == mjJNT_BALL ? 4U
                                            : 1U,
                       index(model->jnt_dofadr[j]), type == mjJNT_SLIDE, index(model->jnt_bodyid[j])});
  }
  for (std::ptrdiff_t a = 0; a < model->nu; ++a) {
    const bool is_of_joint =
        model->actuator_trntype[a] == mjTRN_JOINT || model->actuator_trntype[a] == mjTRN_JOINTINPARENT;
    const std::size_t target = index(model->actuator_trnid[2 * a]);
    actuators_.push_back({is_of_joint && joints_[target].positions == 1 ? std::optional(target) : std::nullopt,
                          model->actuator_biastype[a] == mjBIAS_AFFINE && model->actuator_biasprm[a * mjNBIAS + 1] < 0,
                          model->actuator_gear[6 * a]});
  }
  for (int p = 0; p < model->npair; ++p) pairs_.push_back({index(model->pair_geom1[p]), index(model->pair_geom2[p])});
  for (int s = 0; s < model->nsensor; ++s) {
    const int type = model->sensor_type[s];
    using enum Sensor::Kind;
    sensors_.push_back({type == mjSENS_GYRO          ? kGyro
                        : type == mjSENS_VELOCIMETER ? kVelocimeter
                                                     : kOther,
                        index(model->sensor_objid[s])});
  }
}

std::string PhysicsModel::fingerprint() const {
  std::vector<char> bytes(static_cast<std::size_t>(mj_sizeModel(model_.get())));
  mj_saveModel(model_.get(), nullptr, bytes.data(), static_cast<int>(bytes.size()));
  return fmt::format("{:08x}", crc32_z(0, reinterpret_cast<const Bytef*>(bytes.data()), bytes.size()));
}

std::vector<std::string> PhysicsModel::fields_of(ModelPart part) {
  std::vector<std::string> names;
  for (const Field& field : field_table()) {
    if (field.part == part) names.emplace_back(field.name);
  }
  return names;
}

FieldKind PhysicsModel::kind_of(PhysicsAddress address) { return field_table()[address.field].kind; }

std::vector<PhysicsAddress> PhysicsModel::addresses(ModelPart part, std::size_t id, std::string_view field) const {
  const Field& found = field_named(part, field);
  const auto [first, count] = found.locate(*model_, static_cast<std::int64_t>(id));
  std::vector<PhysicsAddress> all;
  for (std::int64_t index = first; index < first + count; ++index)
    all.push_back({static_cast<std::size_t>(&found - field_table().data()), static_cast<std::size_t>(index)});
  return all;
}

double PhysicsModel::constant_at(PhysicsAddress address) const {
  return field_table()[address.field].of_model(model_.get())[address.index];
}

Physics::Physics(const PhysicsModel& model, std::vector<PhysicsAddress> changed)
    : source_(model), changed_(std::move(changed)), strengths_(model.actuators().size(), 1) {
  if (!changed_.empty()) {
    own_model_.reset(mj_copyModel(nullptr, model.model_.get()), mj_deleteModel);
    scratch_.reset(mj_makeData(own_model_.get()), mj_deleteData);
  }
  model_ = own_model_ ? own_model_.get() : model.model_.get();
  data_.reset(mj_makeData(model_), mj_deleteData);
  for (const auto& [field, index] : changed_) {
    if (field_table()[field].name != "ipos") continue;
    if (own_model_->body_simple[index / 3] != 0) {
      refuse(
          "{}: MuJoCo compiled the body {} for a centre of mass that never moves; give it simple=\"false\", or an "
          "inertial element with a small pos",
          model.name(), quote(model.names(ModelPart::kBody)[index / 3]));
    }
    // MuJoCo skips the offset of a centre of mass that it compiled as none.
    own_model_->body_sameframe[index / 3] = 0;
  }
}

double& Physics::at(PhysicsAddress address) {
  const Field& field = field_table()[address.field];
  if (field.of_data != nullptr) return ((*data_).*field.of_data)[address.index];
  return field.of_model != nullptr ? field.of_model(model_)[address.index] : strengths_[address.index];
}

std::span<double> Physics::field(std::string_view name) {
  const Field& found = field_named(ModelPart::kWorld, name);
  return {(*data_).*found.of_data, static_cast<std::size_t>(found.locate(*model_, 0).count)};
}

void Physics::reset(std::optional<std::size_t> key) {
  for (const PhysicsAddress address : changed_)
    at(address) = field_table()[address.field].of_model != nullptr ? source_.constant_at(address) : 1;
  error_.reset();
  if (key) return mj_resetDataKeyframe(model_, data_.get(), static_cast<int>(*key));
  mj_resetData(model_, data_.get());
}

void Physics::take_changes() {
  if (!own_model_) return;
  const mjModel& from = *source_.model_;
  for (std::size_t a = 0; a < strengths_.size(); ++a) {
    const auto scale = [&](mjtNum* mjModel::*member, std::size_t width, std::size_t count) {
      for (std::size_t i = a * width; i < a * width + count; ++i)
        ((*own_model_).*member)[i] = strengths_[a] * (from.*member)[i];
    };
    scale(&mjModel::actuator_gainprm, mjNGAIN, 3);
    scale(&mjModel::actuator_biasprm, mjNBIAS, 3);
    scale(&mjModel::actuator_forcerange, 2, 2);
    if (const auto joint = source_.actuators()[a].joint) scale_joint_forces(from, *own_model_, *joint, strengths_[a]);
  }
  try {
    mj_resetData(model_, scratch_.get());
    mj_setConst(own_model_.get(), scratch_.get());
  } catch (const InputError& error) {
    error_ = error.what();
  }
}

void Physics::forward() {
  try {
    if (!error_) mj_forward(model_, data_.get());
  } catch (const InputError& error) {
    error_ = error.what();
  }
}

void Physics::step() {
  try {
    if (!error_) mj_step(model_, data_.get());
  } catch (const InputError& error) {
    error_ = error.what();
  }
}

std::optional<std::string> Physics::instability() const {
  for (int kind = 0; kind < mjNWARNING; ++kind) {
    if (const mjWarningStat& warning = data_->warning[kind]; warning.number > 0)
      return mju_warningText(kind, warning.lastinfo);
  }
  return error_;
}

}  // namespace lpcheck

#else

namespace lpcheck {
namespace {

[[noreturn]] void lacks_mujoco() {
  refuse("this needs MuJoCo, and this lpcheck was built without it; install libmujoco-dev and build again");
}

}  // namespace

bool has_mujoco() { return false; }
PhysicsModel::PhysicsModel(const std::string& /*path*/) { lacks_mujoco(); }
PhysicsModel::PhysicsModel(std::string /*name*/, std::string_view /*text*/) { lacks_mujoco(); }
std::string PhysicsModel::fingerprint() const { lacks_mujoco(); }
std::vector<std::string> PhysicsModel::fields_of(ModelPart /*part*/) { lacks_mujoco(); }
FieldKind PhysicsModel::kind_of(PhysicsAddress /*address*/) { lacks_mujoco(); }
std::vector<PhysicsAddress> PhysicsModel::addresses(ModelPart, std::size_t, std::string_view) const { lacks_mujoco(); }
double PhysicsModel::constant_at(PhysicsAddress /*address*/) const { lacks_mujoco(); }
Physics::Physics(const PhysicsModel& model, std::vector<PhysicsAddress> /*changed*/) : source_(model) {
  lacks_mujoco();
}
double& Physics::at(PhysicsAddress /*address*/) { lacks_mujoco(); }
std::span<double> Physics::field(std::string_view /*name*/) { lacks_mujoco(); }
void Physics::reset(std::optional<std::size_t> /*key*/) { lacks_mujoco(); }
void Physics::take_changes() { lacks_mujoco(); }
void Physics::forward() { lacks_mujoco(); }
void Physics::step() { lacks_mujoco(); }
std::optional<std::string> Physics::instability() const { lacks_mujoco(); }

}  // namespace lpcheck

#endif
