#pragma once

#include <functional>
#include <memory>

#include "frontends/formats/traces/trace_files.hpp"
#include "frontends/io/input_file.hpp"

namespace lpcheck {

/// A NumPy `.npz` or `.npy` file as a table. docs/traces.md says which arrays become which columns.
/// `reopen` gives the file for each pass.
std::shared_ptr<Table> open_npz_table(const std::function<InputFile()>& reopen, const TraceFiles& options = {});

}  // namespace lpcheck
