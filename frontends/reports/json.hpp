#pragma once

#include <string>

#include "frontends/api/check.hpp"
#include "frontends/api/convert.hpp"
#include "frontends/api/diff.hpp"
#include "frontends/api/explain.hpp"
#include "frontends/api/extract.hpp"
#include "frontends/api/query.hpp"
#include "frontends/api/reduce.hpp"
#include "frontends/api/report.hpp"
#include "frontends/api/sweep.hpp"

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
