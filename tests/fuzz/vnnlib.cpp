#include "grammar/vnnlib.hpp"

#include "lib/support/error.hpp"
#include "tests/fuzz/targets.hpp"

namespace lpcheck::fuzz {

void vnnlib(const std::string& bytes) {
  is_vnnlib(bytes);
  const VnnLibProperty property = parse_vnnlib(bytes, "input");
  Point declared;
  for (std::size_t i = 0; i < property.input_lines.size(); ++i) declared[fmt::format("X_{}", i)] = 0;
  const auto require_declared = [&](const Formula& formula) {
    for (const std::string& name : variables(formula)) {
      if (!declared.contains(name)) throw SelfCheckError("a claim names " + name + ", which it may not");
    }
  };
  require_declared(property.claim.premise);
  for (std::size_t i = 0; i < property.output_lines.size(); ++i) declared[fmt::format("Y_{}", i)] = 0;
  require_declared(property.claim.conclusion);
}

}  // namespace lpcheck::fuzz
