#pragma once

#include "frontends/jobs/query/query.hpp"

namespace lpcheck {

/// Answers a request that has a network, over states, responses and actions. The trace may be null.
QueryResult query_network(const ProgramFile& file, const QueryRequest& request, const Trace* trace);

}  // namespace lpcheck
