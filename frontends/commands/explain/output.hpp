#pragma once

#include <string>

#include "frontends/report/json.hpp"
#include "frontends/workflows/explain_trace.hpp"

namespace lpcheck {

/// How much of an explanation its text shows.
struct ExplainDetail {
  std::size_t drivers = 5;
  bool verbose = false;
};

std::string to_text(const ExplainResult& result, const ExplainDetail& detail);
Json to_json(const ExplainResult& result);
std::string to_text(const ExplainSummary& summary, bool resolved);
Json to_json(const ExplainSummary& summary);

}  // namespace lpcheck
