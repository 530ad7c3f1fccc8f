#pragma once

#include <cstddef>
#include <functional>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "frontends/io/input_file.hpp"

namespace lpcheck {

/// One row of delimited text. A quoted field may span lines.
struct Record {
  /// Unquoted and trimmed. A comment's fields are those of its text after the `#`.
  std::vector<std::string> fields;
  std::size_t bytes = 0;  ///< through the closing line break
  std::size_t lines = 0;
  bool is_comment = false;
  /// False if the text ended first, as it does when a quote is never closed.
  bool complete = false;
  /// Text follows a closing quote, so a quote that was meant as text has swallowed separators or lines.
  bool stray_quote = false;

  [[nodiscard]] bool is_blank() const;
  /// The number of fields without the empty ones at the end.
  [[nodiscard]] std::size_t width() const;
};

/// The record that the text starts with. A space as the separator stands for any run of spaces and tabs.
Record read_record(std::string_view text, char separator);

/// Whole lines of text, ending in a line break, with padding on both sides that vector loads may touch.
struct TextBlock {
  static constexpr std::size_t kPadding = 64;
  std::shared_ptr<char[]> memory;  // NOLINT(modernize-avoid-c-arrays): left uninitialised
  std::string_view text;
  /// The file ended within the last line, whose line break was added.
  bool ends_unfinished = false;
  /// False only if it holds none.
  bool may_hold_quotes = true;
};

/// Why a line that holds NUL bytes is not read.
inline constexpr std::string_view kNulComplaint = "this line holds NUL bytes, as a file does after a power loss";

/// Cuts a stream into blocks that can be parsed apart from each other.
class BlockReader {
 public:
  /// With a `separator`, a block never ends inside a quoted field; 0 cuts at any line. With `live`, a block is given
  /// as soon as it has one line.
  BlockReader(ByteStream stream, std::string name, char separator, std::size_t block_bytes, bool live);

  /// Empty at the end.
  TextBlock next();

 private:
  [[nodiscard]] std::size_t whole_records(std::string_view text, bool has_quotes) const;

  ByteStream stream_;
  std::string name_;
  char separator_;
  std::size_t block_bytes_;
  bool live_;
  bool ended_ = false;
  std::string left_over_;
};

}  // namespace lpcheck
