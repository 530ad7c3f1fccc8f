#include "lib/env/halfcheetah.hpp"

#include "lib/support/error.hpp"

#ifdef LPCHECK_HAS_MUJOCO

#include <mujoco/mujoco.h>
#include <zlib.h>

#include <algorithm>
#include <array>
#include <filesystem>
#include <mutex>

#include "lib/env/cheetah_model.hpp"
#include "lib/support/text.hpp"

namespace lpcheck {
namespace {

/// Left to itself, MuJoCo prints to standard output, writes a log file, and waits for a key before it exits.
void take_over_mujoco_messages() {
  if (mju_user_error == nullptr) mju_user_error = [](const char* text) { refuse("MuJoCo: {}", printable(text)); };
  if (mju_user_warning == nullptr) mju_user_warning = [](const char* /*text*/) {};  // step() reads their counts
}

mjModel* compile_bundled_model(std::span<char> error) {
  constexpr const char* kName = "cheetah.xml";
  const std::string text = cheetah_mjcf();
  const auto files = std::make_unique<mjVFS>();
  mj_defaultVFS(files.get());
#if mjVERSION_HEADER >= 320
  mj_addBufferVFS(files.get(), kName, text.data(), static_cast<int>(text.size()));
#else
  mj_makeEmptyFileVFS(files.get(), kName, static_cast<int>(text.size()));
  std::ranges::copy(text, static_cast<char*>(files->filedata[0]));
#endif
  mjModel* model = mj_loadXML(kName, files.get(), error.data(), static_cast<int>(error.size()));
  mj_deleteVFS(files.get());
  return model;
}

}  // namespace

bool has_mujoco() { return true; }

CheetahBody::CheetahBody(const std::optional<std::string>& path) : name(printable(path.value_or("the bundled model"))) {
  if (std::error_code unused; path && !std::filesystem::is_regular_file(*path, unused))
    refuse("{}: there is no such file", name);
  static std::mutex compiling;
  const std::lock_guard lock(compiling);
  take_over_mujoco_messages();
  std::array<char, 1000> error{};
  mjModel* compiled =
      path ? mj_loadXML(path->c_str(), nullptr, error.data(), error.size()) : compile_bundled_model(error);
  if (compiled == nullptr) {
    std::ranges::replace(error, '\n', ' ');
    refuse("{}: MuJoCo {} cannot load it: {}", name, mj_versionString(), printable(trim(error.data())));
  }
  model.reset(compiled, mj_deleteModel);
  if (model->njnt != HalfCheetah::kJoints || model->nq != HalfCheetah::kJoints || model->nu != HalfCheetah::kMotors) {
    refuse("{}: halfcheetah needs {} slide or hinge joints and {} actuators, but this has {} with {}, and {}", name,
           HalfCheetah::kJoints, HalfCheetah::kMotors, counted(model->njnt, "joint"), counted(model->nq, "coordinate"),
           counted(model->nu, "actuator"));
  }
  if (model->jnt_type[0] != mjJNT_SLIDE) refuse("{}: the first joint must be the slide along which it runs", name);
  if (!(model->opt.timestep > 0)) refuse("{}: the timestep must be above 0", name);
}

std::string CheetahBody::fingerprint() const {
  std::vector<char> bytes(mj_sizeModel(model.get()));
  mj_saveModel(model.get(), nullptr, bytes.data(), static_cast<int>(bytes.size()));
  return fmt::format("{:08x}", crc32_z(0, reinterpret_cast<const Bytef*>(bytes.data()), bytes.size()));
}

HalfCheetah::HalfCheetah(CheetahBody body)
    : body_(std::move(body)), data_(mj_makeData(body_.model.get()), mj_deleteData) {}

void HalfCheetah::start_at(std::span<const double, kJoints> positions, std::span<const double, kJoints> velocities) {
  mj_resetData(body_.model.get(), data_.get());
  std::ranges::copy(positions, data_->qpos);
  std::ranges::copy(velocities, data_->qvel);
  steps_ = 0;
}

void HalfCheetah::reset(Random& random) {
  std::array<double, kJoints> positions{};
  std::array<double, kJoints> velocities{};
  for (std::size_t j = 0; j < kJoints; ++j) positions[j] = body_.model->qpos0[j] + random.uniform(-0.1, 0.1);
  for (double& velocity : velocities) velocity = 0.1 * random.normal();
  start_at(positions, velocities);
}

Environment::StepResult HalfCheetah::step(std::span<const double> action) {
  constexpr int kSubsteps = 5;
  const double start = data_->qpos[0];
  double effort = 0;
  for (std::size_t m = 0; m < kMotors; ++m) {
    data_->ctrl[m] = action[m];
    effort += action[m] * action[m];
  }
  for (int substep = 0; substep < kSubsteps; ++substep) mj_step(body_.model.get(), data_.get());
  ++steps_;
  // After a warning MuJoCo goes on with contacts dropped or the state reset, which would make the return a fiction.
  for (int kind = 0; kind < mjNWARNING; ++kind) {
    if (const mjWarningStat& warning = data_->warning[kind]; warning.number > 0)
      refuse("{}: the simulation failed at step {}: {}", body_.name, steps_, mju_warningText(kind, warning.lastinfo));
  }
  const double speed = (data_->qpos[0] - start) / (kSubsteps * body_.model->opt.timestep);
  return {speed - 0.1 * effort, false, steps_ >= 1000};
}

std::vector<double> HalfCheetah::state() const {
  std::vector<double> values(2 * kJoints - 1);
  std::copy_n(data_->qvel, kJoints, std::copy_n(data_->qpos + 1, kJoints - 1, values.begin()));
  return values;
}

}  // namespace lpcheck

#else

namespace lpcheck {
namespace {

[[noreturn]] void lacks_mujoco() {
  refuse("halfcheetah needs MuJoCo, and this lpcheck was built without it; install libmujoco-dev and build again");
}

}  // namespace

bool has_mujoco() { return false; }
CheetahBody::CheetahBody(const std::optional<std::string>& /*path*/) { lacks_mujoco(); }
std::string CheetahBody::fingerprint() const { lacks_mujoco(); }
HalfCheetah::HalfCheetah(CheetahBody body) : body_(std::move(body)) { lacks_mujoco(); }
void HalfCheetah::start_at(std::span<const double, kJoints>, std::span<const double, kJoints>) { lacks_mujoco(); }
void HalfCheetah::reset(Random& /*random*/) { lacks_mujoco(); }
Environment::StepResult HalfCheetah::step(std::span<const double> /*action*/) { lacks_mujoco(); }
std::vector<double> HalfCheetah::state() const { lacks_mujoco(); }

}  // namespace lpcheck

#endif
