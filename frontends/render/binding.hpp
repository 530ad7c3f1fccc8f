#pragma once

#include <string>

#include "frontends/formats/onnx/binding.hpp"
#include "frontends/render/json.hpp"
#include "frontends/render/layout.hpp"

namespace lpcheck {

/// A row each for the network and its layer, the inputs, the action and the memory. Guesses name their flags.
void add_binding_rows(TextTable& table, const Binding& binding);
std::string binding_text(const Binding& binding);
Json binding_json(const Binding& bound);

}  // namespace lpcheck
