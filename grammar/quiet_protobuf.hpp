#pragma once

#if __has_include(<google/protobuf/stubs/logging.h>)
#include <google/protobuf/stubs/logging.h>
#else
#include <absl/log/globals.h>
#endif

namespace lpcheck {

/// While one lives, Protobuf does not print about a damaged file, which its reader reports in its own words.
#if __has_include(<google/protobuf/stubs/logging.h>)
using QuietProtobuf = google::protobuf::LogSilencer;
#else
// From release 22, Protobuf logs through Abseil.
class QuietProtobuf {
  absl::log_internal::ScopedMinLogLevel level_{absl::LogSeverityAtLeast::kFatal};
};
#endif

}  // namespace lpcheck
