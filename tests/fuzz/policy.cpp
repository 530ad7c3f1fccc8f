#include "frontends/formats/stored/policy_file.hpp"
#include "grammar/framing.hpp"
#include "grammar/observation.hpp"
#include "grammar/policy_codec.hpp"
#include "tests/fuzz/targets.hpp"

namespace lpcheck::fuzz {

void policy(const std::string& bytes) {
  // Whatever is accepted must be safe to run.
  const auto run = [](const Policy& accepted) {
    Actor actor(accepted, 1);
    actor.observe(0, std::vector(accepted.graph.inputs(), 0.5));
    actor.step();
    actor.step();
    return actor.responses(0);
  };
  attempt([&] { parse_observation(bytes, {}); });
  attempt([&] { run(decode_policy(framing::sealed(bytes), "input")); });
  run(read_onnx_policy(bytes, "input", std::nullopt, {}).policy);
}

}  // namespace lpcheck::fuzz
