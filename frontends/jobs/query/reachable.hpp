#pragma once

#include "frontends/jobs/query/query.hpp"
#include "frontends/render/json.hpp"

/// A query about the states that a policy can reach.
namespace lpcheck {

struct ReachableQuery {
  LoopScope scope;
  std::optional<Rational> horizon;
  /// Of what a witness would satisfy.
  Reaching sought;
};

QueryResult query_reachable(const ProgramFile& file, const QueryRequest& request);
std::string reachable_query_text(const QueryResult& result);
void add_reachable_keys(Json& body, const ReachableQuery& found);

}  // namespace lpcheck
