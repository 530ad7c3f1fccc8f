#pragma once

#include <string>

#include "frontends/jobs/explain/explain.hpp"

namespace lpcheck {

std::string to_text(const ExplainResult& result);
std::string json_text(const ExplainResult& result);
std::string to_text(const ExplainSummary& summary, bool resolved);
std::string json_text(const ExplainSummary& summary);

}  // namespace lpcheck
