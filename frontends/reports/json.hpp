#pragma once

#include <string>

#include "frontends/jobs/check/check.hpp"
#include "frontends/jobs/convert/convert.hpp"
#include "frontends/jobs/diff/diff.hpp"
#include "frontends/jobs/explain/explain.hpp"
#include "frontends/jobs/extract/extract.hpp"
#include "frontends/jobs/query/query.hpp"
#include "frontends/jobs/reduce/reduce.hpp"
#include "frontends/jobs/report/report.hpp"
#include "frontends/jobs/sweep/sweep.hpp"

/// Results as JSON documents. docs/json.md lists the keys; they are only ever added to.
namespace lpcheck {

std::string json_text(const ExtractResult& result);
std::string json_text(const CheckResult& result);
std::string json_text(const ReportResult& result);
std::string json_text(const MetricsResult& result);
std::string json_text(const ConvertResult& result);
std::string json_text(const QueryResult& result);
std::string json_text(const ExplainResult& result);
std::string json_text(const ReduceResult& result);
std::string json_text(const DiffResult& result);
std::string json_text(const SweepResult& result);

}  // namespace lpcheck
