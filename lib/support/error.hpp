#pragma once

#include <fmt/core.h>

#include <stdexcept>
#include <string>
#include <utility>

namespace lpcheck {

/// Bad usage, bad input or an I/O failure. The message names the file, the place and the cause.
class InputError : public std::runtime_error {
 public:
  explicit InputError(const std::string& message) : std::runtime_error(message) {}
};

/// One of lpcheck's own cross-checks failed, so the answer at hand is withheld.
class SelfCheckError : public std::logic_error {
 public:
  explicit SelfCheckError(const std::string& message) : std::logic_error("self-check failed: " + message) {}
};

template <typename... Args>
[[noreturn]] void refuse(fmt::format_string<Args...> format, Args&&... args) {
  throw InputError(fmt::format(format, std::forward<Args>(args)...));
}

}  // namespace lpcheck
