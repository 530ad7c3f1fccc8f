#pragma once

#include "lib/trace/table.hpp"
#include "lpcheck/trace.hpp"

namespace lpcheck::api {

/// A caller's columns as a table. It may be read by several threads at once.
std::shared_ptr<Table> table_of_columns(std::vector<Column> columns, const std::string& name);

}  // namespace lpcheck::api
