#include "frontends/readers/tree_import.hpp"

namespace lpcheck {

Import load_program_or_trees(const std::string& path, const std::string&) { return {load_program(path)}; }

}  // namespace lpcheck
