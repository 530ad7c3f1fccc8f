#pragma once

#include <stdexcept>
#include <string>

#define LPCHECK_PUBLIC __attribute__((visibility("default")))

/// The installed interface. Names, fields and enumerators here are only ever added to; new fields go last, so
/// designated initialisers keep compiling.
namespace lpcheck::api {

/// Bad usage, bad input or an I/O failure. The message names the file, the place and the cause.
class LPCHECK_PUBLIC Error : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

/// One of lpcheck's own cross-checks failed, so it gives no verdict.
class LPCHECK_PUBLIC InternalError : public std::logic_error {
 public:
  using std::logic_error::logic_error;
};

LPCHECK_PUBLIC std::string version();

/// Reaches the contents of the classes here, for lpcheck's own sources.
struct Access;

}  // namespace lpcheck::api
