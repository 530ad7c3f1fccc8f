#pragma once

#include <span>
#include <string>
#include <vector>

#include "frontends/binding/trace_source.hpp"
#include "frontends/io/output_file.hpp"

namespace lpcheck {

struct RecordedRow {
  std::string episode;
  double step = 0;
  /// States that were given, which are kept as they are.
  std::vector<double> given;
  /// Networks compute in float32, so further digits of these would be noise.
  std::vector<float> computed;
  /// The other columns of a trace that gave the states.
  std::vector<std::string> texts;

  /// A value beyond float32 is an InputError.
  void add_computed(std::span<const double> values);
};

/// Takes a trace as it is made. Its columns are `episode,step,<state>,z0..,a0..` and, from an environment, `reward`.
class RecordSink {
 public:
  virtual ~RecordSink() = default;
  /// The columns after `episode` and `step`.
  virtual void begin(const std::vector<std::string>& columns) = 0;
  virtual void add(std::span<const RecordedRow> rows) = 0;
};

/// Keeps a recording from an environment in memory.
class MemorySink : public RecordSink {
 public:
  void begin(const std::vector<std::string>& columns) override;
  void add(std::span<const RecordedRow> rows) override;
  [[nodiscard]] TraceSource trace(const std::string& name) &&;

 private:
  std::vector<std::string> names_;
  std::vector<std::vector<double>> columns_;
};

/// Writes a recording as CSV, whole or not at all. It keeps each of the job's open assumptions as a column of ones,
/// which any copy of it has too.
class CsvSink : public RecordSink {
 public:
  explicit CsvSink(const std::string& path) : file_(path) {}
  void begin(const std::vector<std::string>& columns) override;
  void add(std::span<const RecordedRow> rows) override;
  void commit() { file_.commit(); }

 private:
  OutputFile file_;
  std::vector<std::string> marks_;
};

}  // namespace lpcheck
