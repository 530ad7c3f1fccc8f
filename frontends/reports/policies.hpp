#pragma once

#include <string>

#include "frontends/io/output_file.hpp"
#include "frontends/jobs/ablate/ablate.hpp"
#include "frontends/jobs/study/study.hpp"

/// The results of the commands that work on policies, as text and as JSON.
namespace lpcheck {

/// Writes a recording as CSV, whole or not at all.
class CsvSink : public RecordSink {
 public:
  explicit CsvSink(const std::string& path) : file_(path) {}
  void begin(const std::vector<std::string>& columns) override;
  void add(std::string_view episode, double step, std::span<const double> values,
           std::span<const std::string> texts) override;
  void commit() { file_.commit(); }

 private:
  OutputFile file_;
};

struct TrainedPolicy {
  std::string path;
  const Policy& policy;
  Binding binding;
  std::size_t episodes;
  Estimate mean_return;
};
std::string to_text(const TrainedPolicy& trained);
std::string json_text(const TrainedPolicy& trained);

std::string layers_text(const PolicyFile& file);
std::string layers_json(const PolicyFile& file);
std::string to_text(const RecordSummary& summary, const std::string& path);
std::string json_text(const RecordSummary& summary, const std::string& path);
std::string to_text(const AblateResult& result);
std::string json_text(const AblateResult& result);
std::string to_text(const StudyResult& result);
std::string json_text(const StudyResult& result);

}  // namespace lpcheck
