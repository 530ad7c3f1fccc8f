#pragma once

#include <string>

#include "frontends/jobs/explain/steps.hpp"

namespace lpcheck {

/// How much of an explanation its text shows.
struct ExplainDetail {
  std::size_t drivers = 5;
  bool verbose = false;
};

std::string to_text(const ExplainResult& result, const ExplainDetail& detail);
std::string json_text(const ExplainResult& result);
std::string to_text(const ExplainSummary& summary, bool resolved);
std::string json_text(const ExplainSummary& summary);

}  // namespace lpcheck
