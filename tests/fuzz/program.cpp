#include "grammar/binary.hpp"
#include "grammar/framing.hpp"
#include "grammar/parser.hpp"
#include "lib/support/error.hpp"
#include "tests/fuzz/targets.hpp"

namespace lpcheck::fuzz {

void program(const std::string& bytes) {
  // A fresh checksum lets a changed file past the frame, to the decoder behind it.
  attempt([&] { decode_program(framing::sealed(bytes), "input"); });
  attempt([&] { parse_query(bytes, parse_program("neuron z {\n0: x < y\n}", "fixed"), "input"); });
  const Program parsed = parse_program(bytes, "input");
  try {
    if (decode_program(encode_program(parsed), "again") != parsed) throw SelfCheckError("a program changed in storage");
  } catch (const InputError& error) {
    throw SelfCheckError(error.what());
  }
}

}  // namespace lpcheck::fuzz
