#pragma once

#include <string>

#include "frontends/commands/declaration/project.hpp"
#include "frontends/commands/declaration/shared_options.hpp"
#include "frontends/workflows/extract.hpp"

namespace lpcheck {

/// The trace as the first argument, its columns, and the options of the trees.
inline void add_fitting_options(Options& options, ExtractRequest& request, std::string trace_help, Sharded sharded) {
  add_trace(options, request.trace, std::move(trace_help), sharded).positional();
  options.add("state", "COLS", request.states, "The state's columns: names or globs, separated by commas")
      .as(Option::Type::kList)
      .from_project()
      .required();
  options.add("neurons", "COLS", request.neurons, "The responses' columns, such as 'z*'")
      .as(Option::Type::kList)
      .from_project()
      .required();
  add_tree_options(options, request.method.trees);
  options.from_project(Option::Group::kTrees, may_fit_trees);
}

}  // namespace lpcheck
