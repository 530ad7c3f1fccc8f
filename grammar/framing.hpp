#pragma once

#include <cstdint>
#include <string>
#include <string_view>

/// The frame of every Protocol Buffers file that lpcheck writes: field 1 names the kind of file, field 2 is its
/// format version, and field 15, last, is the CRC-32 of all that comes before.
namespace lpcheck::framing {

/// Whether the bytes begin as a file of this kind does.
bool starts_as(std::string_view bytes, std::string_view kind);
/// Appends the checksum field to a serialised message.
std::string sealed(std::string message);
/// Throws an InputError naming `file` unless the bytes are a whole file of this kind, of format `newest` or older.
void check(std::string_view bytes, std::string_view kind, unsigned newest, std::string_view file);

}  // namespace lpcheck::framing
