#pragma once

#include <sys/types.h>

#include <optional>
#include <string>
#include <vector>

#include "frontends/formats/traces/numpy/npy.hpp"

namespace lpcheck {

/// Has this interpreter tried before others. The Python package names its own.
void prefer_python(const std::string& path);
/// The interpreters to try, in order: `LPCHECK_PYTHON` alone if it is set, or else the preferred one, the one beside
/// the command, and the one on the path.
std::vector<std::string> python_candidates();

struct SentArray {
  NpyHeader header;
  std::string data;

  [[nodiscard]] std::vector<double> numbers() const;
  /// Of an array of strings or integers.
  [[nodiscard]] std::vector<std::string> texts() const;
};

/// A Python process that runs serve.py, which describes its messages.
class ReaderProcess {
 public:
  /// `name` is the log's, for errors.
  ReaderProcess(const std::string& python, const std::vector<std::string>& arguments, std::string name);
  /// Closes the pipe, which ends the process at its next write, and waits for it.
  ~ReaderProcess();
  ReaderProcess(const ReaderProcess&) = delete;
  ReaderProcess& operator=(const ReaderProcess&) = delete;

  [[nodiscard]] bool has_started() const { return process_.has_value(); }
  /// The letter of the next message. One that reports an error is an InputError, as is the end of the pipe.
  [[nodiscard]] char next_message();
  [[nodiscard]] SentArray next_array();

 private:
  [[nodiscard]] ByteStream stream() const;

  std::string name_;
  int pipe_ = -1;
  std::optional<pid_t> process_;
};

}  // namespace lpcheck
