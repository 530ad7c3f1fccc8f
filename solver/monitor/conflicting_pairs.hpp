#pragma once

#include <vector>

#include "lib/logic/program_file.hpp"
#include "lib/trace/bits.hpp"

namespace lpcheck {

/// For each rule by its number, the earlier rules that cannot hold together with it.
std::vector<Bits> earlier_conflicts(const ProgramFile& file);

}  // namespace lpcheck
