#include "frontends/workflows/train.hpp"

#include <chrono>
#include <filesystem>

#include "frontends/formats/stored/policy_file.hpp"
#include "frontends/formats/stored/program_file.hpp"
#include "frontends/io/output_file.hpp"
#include "grammar/policy_codec.hpp"
#include "lib/support/error.hpp"
#include "lib/support/limits.hpp"
#include "lib/support/text.hpp"

namespace lpcheck {
namespace {

void require_same_run(const std::string& file, const Checkpoint& stored, const Checkpoint& wanted) {
  const auto differs = [&](const std::string& key, const std::string& before, const std::string& now) {
    if (before != now)
      refuse("{}: it was made with {} {}, not {}; use the same settings, or another output", file, key, quote(before),
             quote(now));
  };
  differs("environment", stored.environment, wanted.environment);
  const auto setting = [](const Checkpoint& run, const std::string& key) {
    return run.provenance.contains(key) ? run.provenance.at(key) : "";
  };
  for (const Checkpoint* run : {&wanted, &stored}) {
    for (const auto& [key, value] : run->provenance) differs(key, setting(stored, key), setting(wanted, key));
  }
}

}  // namespace

Policy train(const Task& task, const TrainRequest& request) {
  using Clock = std::chrono::steady_clock;
  if (!has_extension(request.output, ".policy"))
    refuse("{}: a policy's name must end in .policy", printable(request.output));
  const std::string checkpoint_path = request.output + ".checkpoint";
  Checkpoint checkpoint{task.name, provenance_of(task, request.settings)};
  if (request.resume && std::filesystem::exists(checkpoint_path)) {
    InputFile file(checkpoint_path);
    Checkpoint stored = decode_checkpoint(read_all(file.bytes(), limits::kNetworkBytes, file.name()), file.name());
    require_same_run(file.name(), stored, checkpoint);
    checkpoint.state = std::move(stored.state);
  } else if (request.resume && std::filesystem::exists(request.output)) {
    PolicyFile finished = load_policy(request.output);
    require_same_run(finished.name, {finished.policy.environment, finished.policy.provenance}, checkpoint);
    return std::move(finished.policy);
  } else if (std::filesystem::exists(checkpoint_path)) {
    refuse("{}: an unfinished run is stored here; add --resume to go on with it, or delete it",
           printable(checkpoint_path));
  }

  // Opened first, so that an output that cannot be written is found before the work is done.
  OutputFile output(request.output);
  Clock::time_point saved = Clock::now();
  Policy policy = train_policy(
      task, request.settings, checkpoint.state, [&](const TrainingProgress& progress, const TrainingState& state) {
        if (std::chrono::duration<double>(Clock::now() - saved).count() >= request.checkpoint_seconds) {
          checkpoint.state = state;
          write_file(checkpoint_path, encode_checkpoint(checkpoint));
          saved = Clock::now();
        }
        if (request.progress) request.progress(progress);
      });
  output.write(encode_policy(policy));
  output.commit();
  std::filesystem::remove(checkpoint_path);
  return policy;
}

}  // namespace lpcheck
