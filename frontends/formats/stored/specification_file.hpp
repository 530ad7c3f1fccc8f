#pragma once

#include <string>
#include <variant>

#include "frontends/formats/stored/program_file.hpp"
#include "grammar/vnnlib.hpp"

namespace lpcheck {

struct VnnLibFile {
  std::string name;
  VnnLibProperty property;
};

/// What a policy is verified against: a program's requirements, or the one that a VNN-LIB file stands for.
using Specification = std::variant<ProgramFile, VnnLibFile>;

/// Reads `.lp`, `.lpb` or VNN-LIB, told apart by content.
Specification load_specification(const std::string& path);
const std::string& name_of(const Specification& specification);

}  // namespace lpcheck
