#pragma once

#include <string>

#include "frontends/inputs/recording.hpp"
#include "frontends/io/output_file.hpp"
#include "frontends/render/json.hpp"

namespace lpcheck {

/// Writes a recording as CSV, whole or not at all.
class CsvSink : public RecordSink {
 public:
  /// A trace keeps each of the job's open assumptions as a column of ones, which any copy of it has too.
  enum class Assumptions : bool { kLeftOut, kKeptOpen };

  explicit CsvSink(const std::string& path, Assumptions assumptions = Assumptions::kLeftOut)
      : file_(path), assumptions_(assumptions) {}
  void begin(const std::vector<std::string>& columns) override;
  void add(std::span<const RecordedRow> rows) override;
  void commit() { file_.commit(); }

 private:
  OutputFile file_;
  Assumptions assumptions_;
  std::vector<std::string> marks_;
};

std::string layers_text(const PolicyFile& file);
Json layers_json(const PolicyFile& file);
std::string to_text(const RecordSummary& summary, const std::string& path);
Json to_json(const RecordSummary& summary, const std::string& path);

}  // namespace lpcheck
