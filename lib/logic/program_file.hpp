#pragma once

#include <string>

#include "lib/logic/program.hpp"

namespace lpcheck {

/// A program and the name of its file, for messages.
struct ProgramFile {
  std::string name;
  Program program;
};

}  // namespace lpcheck
