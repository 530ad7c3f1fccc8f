#pragma once

#include <string>

#include "frontends/report/json.hpp"
#include "frontends/report/layout.hpp"
#include "lib/policy/binding.hpp"
#include "lib/policy/policy_file.hpp"

namespace lpcheck {

/// A row each for the network and its layer, the inputs, the action and the memory. Guesses name their flags.
void add_binding_rows(TextTable& table, const Binding& binding);
std::string binding_text(const Binding& binding);
Json binding_json(const Binding& bound);

std::string layers_text(const PolicyFile& file);

Json layers_json(const PolicyFile& file);

}  // namespace lpcheck
