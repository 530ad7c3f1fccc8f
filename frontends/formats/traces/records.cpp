#include "frontends/formats/traces/records.hpp"

#include <algorithm>
#include <cstring>

#include "lib/support/error.hpp"
#include "lib/support/limits.hpp"
#include "lib/support/text.hpp"

namespace lpcheck {
namespace {

constexpr auto kNowhere = std::string_view::npos;

/// The position just past the quote that closes the one at `opening`, or kNowhere.
std::size_t past_closing_quote(std::string_view text, std::size_t opening) {
  std::size_t at = text.find('"', opening + 1);
  while (at != kNowhere && text.substr(at).starts_with("\"\"")) at = text.find('"', at + 2);
  return at == kNowhere ? at : at + 1;
}

std::string unquoted(std::string_view inside) {
  std::string text;
  for (std::size_t i = 0; i < inside.size(); i += inside[i] == '"' ? 2 : 1) text += inside[i];
  return std::string(trim(text));
}

/// Finds the end of a record, and its fields too if they are wanted.
Record scan_record(std::string_view text, char separator, bool with_fields) {
  Record record;
  const auto ends_field = [&](char c) { return c == separator || c == '\n' || (separator == ' ' && c == '\t'); };
  const auto is_padding = [&](char c) { return c == ' ' || c == '\r' || (c == '\t' && separator != '\t'); };
  const auto skip_padding = [&](std::size_t at) {
    while (at < text.size() && is_padding(text[at])) ++at;
    return at;
  };
  std::size_t at = skip_padding(0);
  record.is_comment = text.substr(at).starts_with('#');
  if (record.is_comment) ++at;
  while (!record.complete) {
    const std::size_t start = skip_padding(at);
    const bool quoted = !record.is_comment && text.substr(start).starts_with('"');
    const std::size_t closed = quoted ? past_closing_quote(text, start) : start;
    for (at = closed; at < text.size() && !ends_field(text[at]);) ++at;
    if (at >= text.size()) return record;
    const std::string_view bare = with_fields ? trim(text.substr(closed, at - closed)) : "";
    record.stray_quote = record.stray_quote || (quoted && !bare.empty());
    // One field past the limit shows that there are too many.
    if (with_fields && record.fields.size() <= limits::kColumns)
      record.fields.push_back(quoted ? unquoted(text.substr(start + 1, closed - start - 2)) : std::string(bare));
    if (separator == ' ' && text.substr(skip_padding(at)).starts_with('\n')) at = skip_padding(at);
    record.complete = text[at++] == '\n';
  }
  record.bytes = at;
  return record;
}

}  // namespace

bool Record::is_blank() const { return !is_comment && width() == 0; }

std::size_t Record::width() const {
  std::size_t count = fields.size();
  while (count > 0 && fields[count - 1].empty()) --count;
  return count;
}

Record read_record(std::string_view text, char separator) {
  Record record = scan_record(text, separator, true);
  record.lines = static_cast<std::size_t>(std::ranges::count(text.substr(0, record.bytes), '\n'));
  return record;
}

BlockReader::BlockReader(ByteStream stream, std::string name, char separator, std::size_t block_bytes, bool live)
    : stream_(std::move(stream)),
      name_(std::move(name)),
      separator_(separator),
      block_bytes_(block_bytes),
      live_(live) {}

std::size_t BlockReader::whole_records(std::string_view text, bool has_quotes) const {
  if (separator_ == 0 || !has_quotes) return text.rfind('\n') + 1;
  std::size_t length = 0;
  while (const std::size_t bytes = scan_record(text.substr(length), separator_, false).bytes) length += bytes;
  return length;
}

TextBlock BlockReader::next() {
  while (!ended_) {
    // No block has room for a record beyond the limit, so one that spans lines cannot slip through whole.
    const std::size_t capacity =
        std::min(left_over_.size() + std::max(block_bytes_, left_over_.size()), limits::kLineBytes + 2);
    TextBlock block{decltype(TextBlock::memory)(new char[capacity + 1 + 2 * TextBlock::kPadding])};
    char* text = block.memory.get() + TextBlock::kPadding;
    std::size_t size = left_over_.copy(text, left_over_.size());
    for (bool answerable = false; size < capacity && !ended_ && !answerable;) {
      const std::size_t count = stream_({text + size, capacity - size});
      answerable = live_ && std::memchr(text + size, '\n', count) != nullptr;
      ended_ = count == 0;
      size += count;
    }
    // A stop can fall in the middle of a line, which is no damage to the log.
    if (ended_ && live_ && PipeStop::is_requested()) size = whole_records({text, size}, true);
    block.ends_unfinished = ended_ && size > 0 && text[size - 1] != '\n';
    if (block.ends_unfinished) text[size++] = '\n';
    block.may_hold_quotes = std::memchr(text, '"', size) != nullptr;
    // At the end everything goes to the parser, which can name the line of a quote that is never closed.
    const std::size_t length = ended_ ? size : whole_records({text, size}, block.may_hold_quotes);
    left_over_.assign(text + length, size - length);
    if (left_over_.size() > limits::kLineBytes) {
      refuse("{}: a line is longer than {} MiB, or a quote is never closed; it starts {}", name_,
             limits::kLineBytes >> 20U, quote(left_over_.substr(0, 40)));
    }
    std::memset(block.memory.get(), 0, TextBlock::kPadding);
    std::memset(text + length, 0, TextBlock::kPadding);
    block.text = {text, length};
    if (length > 0) return block;
  }
  return {};
}

}  // namespace lpcheck
