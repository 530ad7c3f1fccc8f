#pragma once

#include <string>

#include "lib/logic/program.hpp"

namespace lpcheck {

/// The oldest version of `.lp` and `.lpb` that can hold the program, which is the one that is written.
unsigned format_of(const Program& program);

/// `.lp` text. Parsing it gives back an equal value.
std::string print(const Program& program);
std::string print(const Formula& formula);
/// As in `x - 2*y + 1`.
std::string print_linear(const Linear& sum);
/// As in `(-inf, 0.5]`.
std::string print(const Interval& interval);
/// As in `z0[1]`.
std::string print(const Program& program, RuleRef rule);
/// As in `theta=0.5, theta_dot=-1`.
std::string print(const Point& point);

}  // namespace lpcheck
