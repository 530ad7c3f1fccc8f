#pragma once

#include <functional>
#include <memory>

#include "frontends/io/input_file.hpp"
#include "lib/trace/table.hpp"

namespace lpcheck {

/// A NumPy `.npz` or `.npy` file as a table. docs/traces.md says which arrays become which columns.
/// `reopen` gives the file for each pass.
std::shared_ptr<Table> open_npz_table(const std::function<InputFile()>& reopen,
                                      std::optional<std::size_t> time_axis = {});

}  // namespace lpcheck
