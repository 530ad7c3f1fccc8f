#pragma once

#include <atomic>
#include <functional>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "frontends/jobs/declaration/options.hpp"

namespace lpcheck {

/// How a job reaches its caller while it runs. The library leaves all of it empty.
struct Console {
  /// The one format that will be printed.
  std::string format;
  bool colour = false;
  /// Takes what a job prints as it goes, in place of a result.
  std::function<void(std::string_view text)> print;
  /// Takes a line on what is being done.
  std::function<void(const std::string& line)> note;
  /// Takes a line on how far the work is, which replaces the last.
  std::function<void(const std::string& line, std::uint64_t done, std::uint64_t total)> progress;
  /// While its result exists, a first Ctrl-C sets that instead of ending the process, so the job can say what it knows.
  std::function<std::shared_ptr<const std::atomic<bool>>()> catch_interrupt;
};

struct JobResult {
  Status status = Status::kUndecided;
  /// By `--format`. Each is made only if it is wanted.
  std::map<std::string, std::function<std::string()>> formats;
  std::vector<std::string> warnings;
  /// One that the job made.
  std::optional<ProgramFile> program;
  /// The job has printed something else on standard output, so the result belongs on standard error.
  bool is_aside = false;
};

/// A result with `text` and `json`, whose formats share what was found.
template <typename Found, typename Text, typename ToJson>
JobResult job_result(const std::shared_ptr<Found>& found, Status status, Text text, ToJson json) {
  return {status, {{"text", [found, text] { return text(*found); }}, {"json", [found, json] { return json(*found); }}}};
}

/// The same, for what has its own to_text() and json_text().
template <typename Found>
JobResult job_result(const std::shared_ptr<Found>& found, Status status) {
  return job_result(
      found, status, [](const Found& result) { return to_text(result); },
      [](const Found& result) { return json_text(result); });
}

/// The same, for what has a status of its own, and a text that may be coloured.
template <typename Found>
JobResult coloured_result(const std::shared_ptr<Found>& found, bool colour) {
  return job_result(
      found, found->status, [colour](const Found& result) { return to_text(result, colour); },
      [](const Found& result) { return json_text(result); });
}

/// A command. Its constructor declares its options, and run() finds their members filled in. The command line, Python
/// and C++ are all derived from that.
class Job {
 public:
  struct Description {
    std::string name;
    std::string summary;
    /// Arguments for the command line.
    std::string example;
    std::vector<std::string> formats = {"text", "json"};
    /// Whether it may write over a file that it has read.
    bool works_in_place = false;
  };

  explicit Job(Description description) : description_(std::move(description)) {}
  virtual ~Job() = default;
  Job(const Job&) = delete;
  Job& operator=(const Job&) = delete;

  [[nodiscard]] const Description& description() const { return description_; }
  [[nodiscard]] Options& options() { return options_; }
  [[nodiscard]] const Options& options() const { return options_; }
  /// Adds what every job takes, after its own.
  void add_common_options();

  /// Once the caller's options are assigned: reads any configuration file, and requires what is needed.
  void settle_options(Option::Need least);
  /// The time within which all of it must end.
  [[nodiscard]] virtual std::optional<double> time_limit() const { return std::nullopt; }
  /// Whether standard output holds a file or a stream of steps, so that whatever else is said belongs on standard
  /// error.
  [[nodiscard]] virtual bool takes_standard_output() const;
  /// Runs it within its threads, and keeps it from replacing its inputs.
  [[nodiscard]] JobResult execute(const Console& console);

 protected:
  [[nodiscard]] virtual JobResult run(const Console& console) = 0;

  [[nodiscard]] const std::optional<std::string>& config() const { return config_; }
  [[nodiscard]] const std::vector<std::string>& config_keys() const { return config_keys_; }
  /// Whether that file is a project's, which the caller did not name.
  [[nodiscard]] bool has_found_project() const { return has_found_project_; }

 private:
  void protect_inputs(const Console& console) const;

  Description description_;
  Options options_;
  std::optional<std::string> config_;
  std::vector<std::string> config_keys_;
  bool has_found_project_ = false;
  std::optional<std::uint64_t> threads_;
};

/// As `Wrote policy.lp` on a line; nothing for no path, or for standard output.
std::string wrote_line(const std::optional<std::string>& path);

}  // namespace lpcheck
