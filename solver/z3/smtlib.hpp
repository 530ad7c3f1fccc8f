#pragma once

#include <map>
#include <string>
#include <string_view>
#include <vector>

#include "lib/logic/formula.hpp"

/// Formulas as text in SMT-LIB 2, for other solvers to read.
namespace lpcheck::smtlib {

/// The symbol that stands for each variable.
using Symbols = std::map<std::string, std::string>;

/// A user's name is used only if it is plain; otherwise its position stands for it. With a prefix before it, neither
/// can collide with a word of SMT-LIB or with another name.
std::string symbol_part(const std::string& name, std::size_t position);
std::string call(std::string_view function, const std::vector<std::string>& arguments);
std::string term(const Formula& formula, const Symbols& symbols);

}  // namespace lpcheck::smtlib
