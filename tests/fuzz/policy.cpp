#include "grammar/framing.hpp"
#include "grammar/policy_codec.hpp"
#include "tests/fuzz/accepted_policy.hpp"
#include "tests/fuzz/targets.hpp"

namespace lpcheck::fuzz {

void policy(const std::string& bytes) {
  // A fresh checksum lets a changed file past the frame, to the decoder behind it.
  const std::string sealed = framing::sealed(bytes);
  attempt([&] { decode_checkpoint(sealed, "input"); });
  run_accepted(decode_policy(sealed, "input"));
}

}  // namespace lpcheck::fuzz
