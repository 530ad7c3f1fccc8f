#include "frontends/cli/run.hpp"

#include <fmt/format.h>

#include <csignal>

#include "frontends/cli/completion.hpp"
#include "frontends/cli/help.hpp"
#include "frontends/cli/memory.hpp"
#include "frontends/cli/terminal.hpp"
#include "frontends/cli/watchdog.hpp"
#include "frontends/commands/registry.hpp"
#include "lib/support/error.hpp"

namespace lpcheck::cli {
namespace {

constexpr int kBadInput = 2;

int exit_code(Status status) { return status == Status::kPass ? 0 : status == Status::kFail ? 1 : 3; }

JobResult execute_in_time(Job& job, const std::string& format) {
  const Watchdog watchdog(job.time_limit(), format == "json", job.takes_standard_output());
  return job.execute(terminal_console(format));
}

int dispatch(std::span<const std::string> arguments) {
  Jobs jobs = all_jobs();
  jobs.push_back(completion_job(jobs));
  // The library gives every format at once, so only the command line has this option.
  std::string format = "text";
  for (const auto& job : jobs)
    job->options().add("format", "FORMAT", format, "How to print the result").one_of(job->description().formats);

  if (arguments.empty()) {
    tell(general_help(jobs));
    return kBadInput;
  }
  Job* job = parse_command_line(arguments, jobs);
  if (job == nullptr) return 0;
  job->settle_options(Option::Need::kOnCommandLine);

  const JobResult result = execute_in_time(*job, format);
  for (const std::string& warning : result.warnings) tell("lpcheck: warning: " + warning + '\n');
  // The text has them too, which is enough if it goes where the warnings go.
  if (format != "text" || !(result.is_aside || streams_are_one())) {
    for (const Assumption& open : open_among(result.assumptions)) tell("lpcheck: warning: " + open.message + '\n');
  }
  const std::string text = result.render(format, terminal_console(format).colour && !result.is_aside);
  if (result.is_aside) {
    tell(text);
  } else {
    emit(text);
  }
  return exit_code(result.status);
}

}  // namespace

int run(std::span<const std::string> arguments) {
  // A closed pipe or a full quota then fails the write, which is reported like any other failure.
  std::ignore = std::signal(SIGPIPE, SIG_IGN);
  std::ignore = std::signal(SIGXFSZ, SIG_IGN);
  take_over_memory(kBadInput);
  try {
    return dispatch(arguments);
  } catch (const SelfCheckError& error) {
    tell(fmt::format("lpcheck: {}. This is a fault in lpcheck; no verdict is given.\n", error.what()));
  } catch (const std::bad_alloc&) {
    tell(kOutOfMemory);
  } catch (const std::exception& error) {
    constexpr const char* kNoThread = "out of memory or of threads, so no other could be started; try --threads 1";
    tell(fmt::format("lpcheck: error: {}\n", is_refused_thread(error) ? kNoThread : error.what()));
  }
  return kBadInput;
}

}  // namespace lpcheck::cli
