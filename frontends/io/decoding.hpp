#pragma once

#include <string>

#include "frontends/io/input_file.hpp"
#include "lib/support/limits.hpp"

namespace lpcheck {

/// The stream without gzip, if it has that. Any other compression is an InputError that names it.
ByteStream unpacked(ByteStream bytes, const std::string& name);

/// The stream's text as UTF-8 without a byte-order mark, whether it was stored so or as UTF-16 with its mark, with
/// or without gzip. Other bytes pass as they are.
/// A truncated or corrupt stream, or a line beyond the limit, is an InputError that names it.
ByteStream as_text(ByteStream bytes, const std::string& name);

/// A whole file of text, decoded as above, of at most `limit` bytes.
std::string read_text_file(const std::string& path, std::size_t limit = limits::kProgramBytes);

}  // namespace lpcheck
