#pragma once

#include <string>

#include "frontends/jobs/check/check.hpp"
#include "frontends/jobs/convert/convert.hpp"
#include "frontends/jobs/diff/diff.hpp"
#include "frontends/jobs/explain/explain.hpp"
#include "frontends/jobs/extract/extract.hpp"
#include "frontends/jobs/query/query.hpp"
#include "frontends/jobs/reduce/reduce.hpp"
#include "frontends/jobs/sweep/sweep.hpp"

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
