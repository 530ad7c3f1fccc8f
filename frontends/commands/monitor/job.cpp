#include <fmt/format.h>

#include <algorithm>
#include <filesystem>

#include "frontends/commands/declaration/alarm_options.hpp"
#include "frontends/commands/declaration/project.hpp"
#include "frontends/commands/declaration/shared_options.hpp"
#include "frontends/commands/monitor/output.hpp"
#include "frontends/formats/traces/csv_writer.hpp"
#include "frontends/io/input_file.hpp"
#include "frontends/io/output_file.hpp"
#include "frontends/workflows/monitor.hpp"
#include "lib/support/error.hpp"
#include "monitor_script.hpp"

namespace lpcheck {
namespace {

/// Whether the path is a pipe or a device, whose writer may pause between lines.
bool is_live_source(const std::string& path) {
  std::error_code ignored;
  return std::filesystem::is_other(path == "-" ? "/dev/stdin" : path, ignored);
}

void append_score_line(const MonitorResult& run, const MonitoredStep& step, std::string& lines) {
  if (step.place.row == 0) lines += "row,episode,step,score,alarm,evidence,forecast\n";
  fmt::format_to(std::back_inserter(lines), "{},", step.place.row);
  append_csv_cell(lines, run.episodes[step.place.episode].label.value_or(""));
  fmt::format_to(std::back_inserter(lines), ",{},{},{:d},{:.4g},{}\n", step.place.step, step.score, step.alarms,
                 step.evidence, step.forecast);
}

class MonitorJob : public Job {
 public:
  MonitorJob()
      : Job({"monitor", "Say whether a robot has changed since its calibration, whether that does harm, and why",
             "calibrated.lp --trace today.csv --policy policy.onnx", kVerdictFormats}) {
    program_.declare(options());
    add_trace(options(), request_.trace, "The steps to score; a pipe's alarms are printed as they come").required();
    add_alarm_rate(options(), request_.rate);
    options().add("max-return-loss", "R", request_.max_return_loss,
                  "Judge harm in place of change: fail if the estimated return falls by more than this share");
    policy_.declare(
        options(),
        "Replay steps through this network, to name a faulty sensor; it also gives a log's missing responses");
    add_state_mapping(options(), policy_.mapping, "NAMES",
                      "The states in the order of the network's inputs (default: the program's)");
    options().add("event", "COLUMN", request_.event, "Say how well the score predicts that this column is not 0");
    options().add("horizon", "STEPS", request_.horizon, "How far ahead the event is to be predicted");
    options().add("blocks", "STEPS", request_.blocks,
                  "For a program that stores no healthy steps: how long a healthy robot may stay outside its rules");
    options()
        .add("scores", "OUT.csv", scores_, "Write each step's score; - is standard output")
        .as(Option::Type::kOutput);
    add_output(options(), "RUN.html", page_, "Write the run as a timeline");
    options().flag("verbose", verbose_, "List every change, suspect, mode and broken bound");
    options().find("policy")->from_project();
    options().from_project(Option::Group::kReading, has_trace);
  }

 private:
  JobResult run(const Console& console) override {
    if (options().is_given("horizon") && !request_.event) refuse("--horizon needs --event");
    const ProgramFile file = program_.load();
    request_.network = policy_.load();
    request_.is_live = std::ranges::any_of(request_.trace.files.paths, is_live_source);
    // Opened first, so that a path that cannot be written does not cost a run that cannot be repeated.
    const std::shared_ptr<OutputFile> page = page_ ? std::make_shared<OutputFile>(*page_) : nullptr;
    // A live stream is ended by Ctrl-C, and cannot be read again.
    std::optional<PipeStop> stop;
    if (request_.is_live && console.catch_interrupt) stop.emplace(console.catch_interrupt());
    const auto found = std::make_shared<MonitorResult>(watch(file, console));
    if (PipeStop::is_requested())
      found->notes.emplace_back("It was interrupted, so this is about the steps until then.");

    const auto text = [verbose = verbose_, wrote = wrote_line(scores_) + wrote_line(page_)](const MonitorResult& run) {
      return to_text(run, verbose) + wrote;
    };
    JobResult result = judged(described(found, text, [](const MonitorResult& run) { return to_json(run); }),
                              found->status(), found->trace_name, verdict_sentence(*found));
    result.notes = found->notes;
    result.page = page;
    result.drawing = [found]() -> Drawing { return {[found] { return page_data(*found); }, assets::timeline_js}; };
    if (found->binding) result.warnings = found->binding->warnings();
    result.warnings.insert(result.warnings.end(), found->warnings.begin(), found->warnings.end());
    result.is_aside = takes_standard_output();
    return result;
  }

  /// Monitors the trace, and passes on its scores and a pipe's alarms after each batch.
  [[nodiscard]] MonitorResult watch(const ProgramFile& file, const Console& console) const {
    const bool prints_scores = scores_ == "-" && console.print;
    const bool tells_alarms = request_.is_live && console.print && !prints_scores;
    std::optional<OutputFile> scores_file;
    if (scores_ && !prints_scores) scores_file.emplace(*scores_);
    std::optional<BriefFormulas> brief;
    if (tells_alarms) brief.emplace(file.program);
    std::string scores;
    std::string alarms;

    const auto take = [&](const MonitorResult& run, const MonitoredStep& step) {
      if (scores_) append_score_line(run, step, scores);
      if (brief && step.change != nullptr) alarms += alarm_line(run, *brief, step);
    };
    const auto flush = [&] {
      if (prints_scores) console.print(scores);
      if (scores_file) scores_file->write(scores);
      scores.clear();
      if (alarms.empty()) return;
      if (console.format == "text" && !takes_standard_output()) {
        console.print(alarms);
      } else {
        console.note(alarms.substr(0, alarms.size() - 1));
      }
      alarms.clear();
    };
    MonitorResult result = monitor(file, request_, {take, flush});
    if (scores_file) scores_file->commit();
    return result;
  }

  ProgramOption program_;
  PolicyOption policy_;
  MonitorRequest request_;
  std::optional<std::string> scores_;
  std::optional<std::string> page_;
  bool verbose_ = false;
};

}  // namespace

std::unique_ptr<Job> monitor_job() { return std::make_unique<MonitorJob>(); }

}  // namespace lpcheck
