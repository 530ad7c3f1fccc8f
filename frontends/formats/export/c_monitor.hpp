#pragma once

#include <span>
#include <string>

#include "lib/monitor/detector.hpp"
#include "lib/trace/bits.hpp"

namespace lpcheck {

/// The program's interpreter and monitor in C99, which needs only math.h and allocates nothing. `earlier_conflicts` has
/// for each rule the earlier ones that conflict with it. It is what a program without a reference judges responses
/// alone by, and may be empty.
std::string c_monitor(const Program& program, const Detector& detector, std::span<const Bits> earlier_conflicts);

}  // namespace lpcheck
