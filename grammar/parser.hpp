#pragma once

#include <span>
#include <string>
#include <string_view>

#include "lib/logic/program.hpp"

namespace lpcheck {

/// Reads `.lp` text. An InputError shows `file`, the line, the column, the line's text and a caret.
Program parse_program(std::string_view text, std::string_view file);

/// Reads a constant, such as `-0.5` or `1/3`. `origin` names the text in errors.
Rational parse_number(std::string_view text, std::string_view origin);

struct Query {
  Formula formula;
  std::vector<RuleRef> rules;  ///< those that the formula names, each once
};

/// Reads a formula over the program's variables and `extra_variables`, in which `z0[1]` stands for a rule.
/// `origin` names the text in errors, as a file's name would.
Query parse_query(std::string_view text, const Program& program, std::string_view origin,
                  std::span<const std::string> extra_variables = {});

}  // namespace lpcheck
