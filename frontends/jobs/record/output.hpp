#pragma once

#include <string>

#include "frontends/inputs/recording.hpp"
#include "frontends/io/output_file.hpp"

namespace lpcheck {

/// Writes a recording as CSV, whole or not at all.
class CsvSink : public RecordSink {
 public:
  explicit CsvSink(const std::string& path) : file_(path) {}
  void begin(const std::vector<std::string>& columns) override;
  void add(std::span<const RecordedRow> rows) override;
  void commit() { file_.commit(); }

 private:
  OutputFile file_;
};

std::string layers_text(const PolicyFile& file);
std::string layers_json(const PolicyFile& file);
std::string to_text(const RecordSummary& summary, const std::string& path);
std::string json_text(const RecordSummary& summary, const std::string& path);

}  // namespace lpcheck
