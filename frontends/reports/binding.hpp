#pragma once

#include <string>

#include "frontends/formats/onnx/binding.hpp"
#include "frontends/reports/layout.hpp"

namespace lpcheck {

/// A row each for the network and its layer, the inputs, the action and the memory. Guesses name their flags.
void add_binding_rows(TextTable& table, const Binding& binding);
std::string binding_text(const Binding& binding);

}  // namespace lpcheck
