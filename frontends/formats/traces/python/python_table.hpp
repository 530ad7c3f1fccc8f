#pragma once

#include <memory>
#include <optional>
#include <string>
#include <string_view>

#include "frontends/formats/traces/trace_files.hpp"

/// HDF5, Parquet, ROS bags and MCAP. Their libraries are Python's, so a Python process reads the log and streams the
/// columns that are asked for. Its scripts are part of lpcheck, which therefore needs those libraries only when it
/// runs.
namespace lpcheck {

struct PythonFormat {
  std::string_view name;
  /// The package to install.
  std::string_view library;
  const char* script;
};

/// By a file's first bytes; null for any other format.
const PythonFormat* python_format_of_file(std::string_view start);
/// For a ROS 2 bag, or a dataset of Minari or LeRobot; null for any other path.
const PythonFormat* python_format_of_folder(const std::string& path);

std::shared_ptr<Table> open_python_table(const std::string& path, const PythonFormat& format,
                                         const TraceFiles& options);

}  // namespace lpcheck
