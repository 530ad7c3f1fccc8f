#include "frontends/cli/terminal.hpp"

#include <sys/stat.h>
#include <unistd.h>

#include <chrono>
#include <csignal>
#include <cstdio>
#include <cstdlib>
#include <ctime>
#include <mutex>
#include <utility>

#include "frontends/io/output_file.hpp"

namespace lpcheck::cli {
namespace {

std::timed_mutex emitting;

bool use_colour() {
  const char* terminal = std::getenv("TERM");
  return isatty(STDOUT_FILENO) != 0 && std::getenv("NO_COLOR") == nullptr && terminal != nullptr &&
         std::string_view(terminal) != "dumb";
}

std::atomic<bool> interrupted;
std::atomic<std::int64_t> first_signal_time;

/// A later signal ends the process. One that follows at once is the same request: `timeout` sends its own twice.
void on_interrupt(int signal) {
  constexpr std::int64_t kMillisecondsOfOneRequest = 300;
  timespec clock{};
  clock_gettime(CLOCK_MONOTONIC, &clock);
  const std::int64_t now = clock.tv_sec * 1000 + clock.tv_nsec / 1'000'000;
  std::int64_t first = 0;
  interrupted = true;
  if (first_signal_time.compare_exchange_strong(first, now) || now - first < kMillisecondsOfOneRequest) return;
  std::ignore = std::signal(signal, SIG_DFL);
  std::ignore = std::raise(signal);
}

std::shared_ptr<const std::atomic<bool>> catch_interrupt() {
  return {&interrupted, [on_int = std::signal(SIGINT, on_interrupt),
                         on_term = std::signal(SIGTERM, on_interrupt)](const std::atomic<bool>* flag) {
            // Once it has been asked to stop, the job is left to write what it knows.
            if (*flag) return;
            std::ignore = std::signal(SIGINT, on_int);
            std::ignore = std::signal(SIGTERM, on_term);
          }};
}

/// One line that is rewritten on a terminal; elsewhere, a line for each tenth of the way.
class ProgressLine {
 public:
  void operator()(const std::string& line, std::uint64_t done, std::uint64_t total) {
    const std::uint64_t tenths = 10 * done / total;
    if (isatty(STDERR_FILENO) != 0) {
      tell("\r\033[K" + line + (tenths == 10 ? "\n" : ""));
    } else if (std::exchange(tenths_, tenths) != tenths) {
      tell(line + '\n');
    }
  }

 private:
  std::uint64_t tenths_ = 0;
};

}  // namespace

void emit(std::string_view text) {
  const std::scoped_lock lock(emitting);
  write_fully(STDOUT_FILENO, text, "standard output");
}

void stop_emitting() { std::ignore = emitting.try_lock_for(std::chrono::seconds(1)); }

void tell(std::string_view text) { std::ignore = std::fwrite(text.data(), 1, text.size(), stderr); }

bool streams_are_one() {
  struct stat output {};
  struct stat errors {};
  return fstat(STDOUT_FILENO, &output) == 0 && fstat(STDERR_FILENO, &errors) == 0 && output.st_dev == errors.st_dev &&
         output.st_ino == errors.st_ino;
}

Console terminal_console(const std::string& format) {
  return {format,         use_colour(),   emit, [](const std::string& line) { tell(line + '\n'); },
          ProgressLine(), catch_interrupt};
}

}  // namespace lpcheck::cli
