#pragma once

#include <string>

namespace lpcheck {

/// As `1204:9ae0daaf`: the size and the CRC-32 of a file, to tell whether it has changed.
std::string checksum_of(const std::string& path);

}  // namespace lpcheck
