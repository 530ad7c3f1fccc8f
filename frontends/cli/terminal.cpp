#include "frontends/cli/terminal.hpp"

#include <sys/stat.h>
#include <unistd.h>

#include <chrono>
#include <csignal>
#include <cstdio>
#include <cstdlib>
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

std::shared_ptr<const std::atomic<bool>> catch_interrupt() {
  const auto earlier = std::signal(SIGINT, [](int /*signal*/) {
    interrupted = true;
    std::ignore = std::signal(SIGINT, SIG_DFL);
  });
  return {&interrupted, [earlier](const auto* /*flag*/) { std::ignore = std::signal(SIGINT, earlier); }};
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
