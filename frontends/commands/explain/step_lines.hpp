#pragma once

#include <string>
#include <vector>

#include "frontends/workflows/explain_trace.hpp"

namespace lpcheck {

/// Explained steps as CSV or JSON Lines, one line each.
class StepLines {
 public:
  enum class Format : std::uint8_t { kCsv, kJson };

  StepLines(const Program& program, Format format, bool resolving);

  /// Appends the step's line, after the CSV header if it is the first.
  void append(const StepExplanation& step, std::string& out);

 private:
  void append_csv(const StepExplanation& step, std::string& out) const;
  void append_json(const StepExplanation& step, std::string& out) const;
  void append_json_drivers(const StepExplanation& step, const DrivenAction& driven, std::string& out) const;
  [[nodiscard]] std::optional<RuleNumber> rule_of(const StepExplanation& step,
                                                  const DrivenAction::Driver& driver) const;
  [[nodiscard]] std::string csv_header(const StepExplanation& first) const;

  Format format_;
  bool resolving_;
  bool started_ = false;
  std::vector<std::string> neuron_names_;
  std::vector<std::string> json_keys_;
  // By rule number, ready to be written.
  std::vector<std::size_t> neuron_of_;
  std::vector<std::string> labels_;
  std::vector<std::string> rule_names_;
  std::vector<std::string> owners_;
};

}  // namespace lpcheck
