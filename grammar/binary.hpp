#pragma once

#include <string>
#include <string_view>

#include "lib/logic/program.hpp"

namespace lpcheck {

/// The `.lpb` form of a program (program.proto). It keeps comments and source lines.
std::string encode_program(const Program& program);
/// Throws an InputError naming `file` if the bytes are truncated, corrupt or of a newer format.
Program decode_program(std::string_view bytes, std::string_view file);
bool is_encoded_program(std::string_view bytes);

}  // namespace lpcheck
