#pragma once

#include <sys/types.h>

#include <cstddef>
#include <optional>
#include <span>
#include <string>
#include <utility>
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
class PythonProcess {
 public:
  /// `name` is the log's or the environment's, for errors.
  PythonProcess(const std::string& python, const std::vector<std::string>& arguments, std::string name);
  /// Closes the connection, which ends the process at its next read or write, and waits for it.
  ~PythonProcess();
  PythonProcess(const PythonProcess&) = delete;
  PythonProcess& operator=(const PythonProcess&) = delete;

  [[nodiscard]] bool has_started() const { return process_.has_value(); }
  /// The letter of the next message. One that reports an error is an InputError, as is the end of the process.
  [[nodiscard]] char next_message();
  [[nodiscard]] SentArray next_array();
  /// This processor's doubles, with no header.
  [[nodiscard]] std::vector<double> next_numbers(std::size_t count);
  void send(std::span<const std::byte> rest) const;
  /// For a process that goes on to another log.
  void rename(std::string name) { name_ = std::move(name); }

 private:
  [[nodiscard]] ByteStream stream() const;
  [[noreturn]] void has_stopped() const;

  std::string name_;
  int socket_ = -1;
  std::optional<pid_t> process_;
};

}  // namespace lpcheck
