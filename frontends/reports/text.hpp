#pragma once

#include <string>

#include "frontends/api/check.hpp"
#include "frontends/api/convert.hpp"
#include "frontends/api/diff.hpp"
#include "frontends/api/explain.hpp"
#include "frontends/api/extract.hpp"
#include "frontends/api/query.hpp"
#include "frontends/api/reduce.hpp"
#include "frontends/api/sweep.hpp"

/// Results as text for people.
namespace lpcheck {

std::string to_text(const ExtractResult& result);
std::string to_text(const CheckResult& result, bool colour = false);
std::string to_text(const MetricsResult& result, bool every_episode = false);
std::string to_text(const ConvertResult& result);
std::string to_text(const QueryResult& result);
std::string to_text(const ExplainResult& result);
std::string to_text(const ExplainSummary& summary, bool resolved);
std::string to_text(const ReduceResult& result);
std::string to_text(const DiffResult& result);
std::string to_text(const SweepResult& result);

}  // namespace lpcheck
