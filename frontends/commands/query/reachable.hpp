#pragma once

#include "frontends/report/json.hpp"
#include "frontends/workflows/query.hpp"

/// A query about the states that a policy can reach.
namespace lpcheck {

std::string reachable_query_text(const QueryResult& result);
void add_reachable_keys(Json& body, const ReachableQuery& found);

}  // namespace lpcheck
