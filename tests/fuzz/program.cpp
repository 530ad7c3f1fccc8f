#include "frontends/binding/loop/plant_equations.hpp"
#include "frontends/formats/stored/rule_policy_file.hpp"
#include "grammar/binary.hpp"
#include "grammar/definitions.hpp"
#include "grammar/framing.hpp"
#include "grammar/observation.hpp"
#include "grammar/parser.hpp"
#include "grammar/requirement.hpp"
#include "lib/support/error.hpp"
#include "tests/fuzz/accepted_policy.hpp"
#include "tests/fuzz/targets.hpp"

namespace lpcheck::fuzz {
namespace {

/// The names in these statements are looked up only when a command needs them.
void resolve_statements(const Program& program) {
  const std::vector<std::string> actions{"a0", "a1"};
  std::vector<std::string> known = program.variables();
  known.insert(known.end(), actions.begin(), actions.end());
  for (const Requirement& requirement : read_requirements(program, "input")) {
    if (requirement.timing) continue;
    attempt([&] {
      const Definitions definitions(program, "input", program.variables(), known);
      resolve(written_out(requirement, definitions, "input"), known, program, "input", "a program");
    });
  }
  if (const std::optional<PlantBlock> plant = read_plant(program, "input")) {
    attempt([&] { const PlantEquations equations(*plant, "input", actions, {"z0"}); });
    attempt([&] { read_start(program, "input", plant->states()); });
  }
  if (has_policy_block(program)) run_accepted(policy_of({"input", program}).policy);
}

}  // namespace

void program(const std::string& bytes) {
  // A fresh checksum lets a changed file past the frame, to the decoder behind it.
  attempt([&] { decode_program(framing::sealed(bytes), "input"); });
  attempt([&] { parse_query(bytes, parse_program("neuron z {\n0: x < y\n}", "fixed"), "input"); });
  attempt([&] { parse_observation(bytes, {}); });
  const Program parsed = parse_program(bytes, "input");
  try {
    if (decode_program(encode_program(parsed), "again") != parsed) throw SelfCheckError("a program changed in storage");
  } catch (const InputError& error) {
    throw SelfCheckError(error.what());
  }
  resolve_statements(parsed);
}

}  // namespace lpcheck::fuzz
