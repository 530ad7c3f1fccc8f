#pragma once

#include <string>

#include "frontends/io/input_file.hpp"
#include "lib/support/limits.hpp"

namespace lpcheck {

/// The stream's text as UTF-8 without a byte-order mark, whether it was stored so, as UTF-16, or under gzip.
/// A truncated or corrupt stream, or a line beyond the limit, is an InputError that names it.
ByteStream as_text(ByteStream bytes, const std::string& name);

/// A whole file of text, decoded as above, of at most `limit` bytes.
std::string read_text_file(const std::string& path, std::size_t limit = limits::kProgramBytes);

/// The text itself if it is UTF-8, otherwise its reading as Latin-1, which older spreadsheets write.
std::string to_utf8(std::string text);

}  // namespace lpcheck
