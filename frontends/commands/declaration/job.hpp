#pragma once

#include <atomic>
#include <functional>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "frontends/commands/declaration/options.hpp"
#include "frontends/io/output_file.hpp"
#include "frontends/io/read_files.hpp"
#include "frontends/report/document.hpp"
#include "frontends/report/json_values.hpp"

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
  /// While its result exists, a first Ctrl-C or SIGTERM sets that instead of ending the process, so the job can say
  /// what it knows.
  std::function<std::shared_ptr<const std::atomic<bool>>()> catch_interrupt;
};

struct JobResult : Document {
  /// What only this command can print, by `--format`.
  std::map<std::string, std::function<std::string()>> other_formats;
  /// Where its page is to go, once the verdict is final.
  std::shared_ptr<OutputFile> page;
  /// One that the job made.
  std::optional<ProgramFile> program;
  /// The job has printed something else on standard output, so the result belongs on standard error.
  bool is_aside = false;

  [[nodiscard]] std::vector<std::string> formats() const;
  /// A format that it lacks gives its text.
  [[nodiscard]] std::string render(const std::string& format, bool colour = false) const;
};

/// A result that judges nothing, whose formats share what was found.
template <typename Found, typename Text, typename ToJson>
JobResult described(const std::shared_ptr<Found>& found, Text text, ToJson json) {
  return {{.status = Status::kPass,
           .judges = false,
           .text = [found, text](TextStyle /*style*/) { return text(*found); },
           .json = [found, json] { return json(*found); }}};
}

/// The same, for what has its own to_text() and to_json(). Its status says whether the work could be done.
template <typename Found>
JobResult described(const std::shared_ptr<Found>& found, Status status = Status::kPass) {
  JobResult result = described(
      found, [](const Found& all) { return to_text(all); }, [](const Found& all) { return to_json(all); });
  result.status = status;
  return result;
}

/// The result as a verdict on the file `subject`.
JobResult judged(JobResult result, Status status, std::string subject, std::string verdict = "");

/// The formats of a command that judges.
inline const std::vector<std::string> kVerdictFormats{"text", "json", "junit", "sarif", "markdown"};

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
    /// Whether it may write over a file that it has read, unless that is a project's.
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
  /// Runs it within its threads, keeps its outputs from replacing its inputs, a project's files or each other, and
  /// withholds a pass that rests on an open assumption.
  [[nodiscard]] JobResult execute(const Console& console);

 protected:
  [[nodiscard]] virtual JobResult run(const Console& console) = 0;

  /// What the job has assumed and read so far, for a document that it stores itself.
  void conclude(Document& document) const;

  [[nodiscard]] const std::optional<std::string>& config() const { return config_; }
  [[nodiscard]] const std::vector<std::string>& config_keys() const { return config_keys_; }
  /// Whether that file is a project's, which the caller did not name.
  [[nodiscard]] bool has_found_project() const { return has_found_project_; }

 private:
  void protect_inputs(ReadFiles& files, const Console& console) const;

  Description description_;
  Options options_;
  std::optional<std::string> config_;
  std::vector<std::string> config_keys_;
  bool has_found_project_ = false;
  std::optional<std::uint64_t> threads_;
  std::optional<Assumption> borrowed_filter_;
};

/// As `Wrote policy.lp` on a line; nothing for no path, or for standard output.
std::string wrote_line(const std::optional<std::string>& path);

}  // namespace lpcheck
