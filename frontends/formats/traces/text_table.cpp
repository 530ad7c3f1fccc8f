#include "frontends/formats/traces/text_table.hpp"

#include <algorithm>
#include <utility>

#include "frontends/formats/traces/csv_chunk.hpp"
#include "frontends/formats/traces/episode_flags.hpp"
#include "frontends/formats/traces/json_lines.hpp"
#include "frontends/io/decoding.hpp"
#include "lib/support/error.hpp"
#include "lib/support/limits.hpp"
#include "lib/support/text.hpp"
#include "lib/trace/trace.hpp"

namespace lpcheck {
namespace {

constexpr std::size_t kSampleBytes = std::size_t{1} << 16U;

/// Excel for the Mac still ends lines with a carriage return alone.
ByteStream with_line_feeds(ByteStream stream) {
  return [stream = std::move(stream)](std::span<char> buffer) {
    const std::size_t count = stream(buffer);
    std::ranges::replace(buffer.first(count), '\r', '\n');
    return count;
  };
}

/// NUL bytes after some lines of text are damage to a text file.
bool is_binary(std::string_view sample) {
  const std::string_view start = sample.substr(0, sample.find('\0'));
  const auto is_control = [](unsigned char c) { return c < ' ' && c != '\t' && c != '\n' && c != '\r'; };
  return start.size() < std::min(sample.size(), kSampleBytes / 64) &&
         (std::ranges::count(start, '\n') < 2 || std::ranges::any_of(start, is_control));
}

struct TextFormat {
  bool is_json = false;
  bool carriage_returns = false;
  CsvLayout layout;  ///< JSON Lines has only the columns
};

/// Reads into `sample` until the format is clear: past the header and some rows, or just one row of a live pipe.
TextFormat detect_format(const ByteStream& stream, std::string& sample, const std::string& name,
                         const TextOptions& options) {
  constexpr std::ptrdiff_t kEnoughLines = 8;
  // Past this, even a live pipe is read in doubling steps, since each attempt starts from the top.
  constexpr std::size_t kMostLiveBytes = std::size_t{1} << 20U;
  for (std::size_t wanted = options.live ? 1 : kSampleBytes;;
       wanted = options.live && sample.size() < kMostLiveBytes ? sample.size() + 1 : 2 * sample.size()) {
    const std::size_t last_seen = std::max<std::size_t>(sample.size(), 1) - 1;
    const bool ended = !read_up_to(stream, sample, wanted);
    if (is_binary(sample)) {
      refuse(
          "{}: this is not a trace that lpcheck reads (delimited text, JSON Lines, NumPy, HDF5, Parquet, a ROS bag or "
          "MCAP); text must be UTF-8, or UTF-16 with a byte-order mark",
          name);
    }
    if (const std::string_view start = trim(sample); start.starts_with('[') && trim(start.substr(1)).starts_with('{')) {
      refuse("{}: this is one JSON array; write one object on each line (in pandas, lines=True)", name);
    }
    // Until another line ends, detection would give the same answer.
    if (!ended && sample.find('\n', last_seen) == std::string::npos &&
        sample.find('\r', last_seen) == std::string::npos)
      continue;
    TextFormat format{.carriage_returns = sample.find('\n') == std::string::npos &&
                                          sample.find('\r') + 1 < sample.size() &&
                                          sample.find('\r') != std::string::npos};
    std::string lines = sample + (ended ? "\n" : "");
    if (format.carriage_returns) std::ranges::replace(lines, '\r', '\n');
    format.is_json = json_lines::recognises(lines);
    format.layout = format.is_json ? CsvLayout{.columns = json_lines::columns_of(lines, name), .saw_numbers = true}
                                   : detect_layout(lines, name, options.decimal_mark);
    const bool seen_enough =
        format.layout.saw_numbers && (options.live || std::ranges::count(lines, '\n') >= kEnoughLines);
    if (!ended && !seen_enough && sample.size() <= limits::kLineBytes) continue;
    if (!format.layout.columns.empty()) return format;
    if (!ended) refuse("{}: no header row in the first {} MiB", name, limits::kLineBytes >> 20U);
    refuse("{}: {}", name,
           trim(sample).empty() ? "the file is empty" : "there is no header row, or a quote in it is never closed");
  }
}

class TextTable : public Table {
 public:
  TextTable(const std::string& name, TextFormat format, std::function<ByteStream()> reopen, ByteStream pipe,
            const TextOptions& options)
      : Table(name, format.layout.columns),
        format_(std::move(format)),
        reopen_(std::move(reopen)),
        pipe_(std::move(pipe)),
        options_(options) {}

  [[nodiscard]] std::string where(std::uint64_t place) const override {
    return fmt::format("{}:{}", name(), format_.layout.body_line + place + 1);
  }

  [[nodiscard]] std::vector<std::string> notes() const override {
    if (format_.layout.is_numbered) {
      return {fmt::format("{}:{}: this line counts 0, 1, ..., and was taken for the columns' names.", name(),
                          format_.layout.body_line)};
    }
    if (!format_.layout.has_units) return {};
    return {fmt::format("{}:{}: this line holds no number, and was taken for a row of units.", name(),
                        format_.layout.body_line)};
  }

  [[nodiscard]] std::vector<std::string> left_out() const override {
    if (format_.layout.title_lines == 0) return {};
    return {counted(format_.layout.title_lines, "line") + " (above the header)"};
  }

  [[nodiscard]] Reader open(const Selection& selection) override {
    if (!pipe_ && !reopen_) refuse("{}: a pipe can be read only once", name());
    ByteStream stream = pipe_ ? std::exchange(pipe_, {}) : as_text(reopen_(), name());
    if (format_.carriage_returns) stream = with_line_feeds(std::move(stream));
    std::string head;
    read_up_to(stream, head, format_.layout.body_offset);
    head.erase(0, format_.layout.body_offset);
    // A block stays in the second-level cache, but holds enough rows to spread the work that each batch costs.
    const std::size_t block_bytes = std::clamp<std::size_t>(columns().size() * 20480, 256U << 10U, 8U << 20U);
    const auto blocks =
        std::make_shared<BlockReader>(prepend(std::move(head), std::move(stream)), name(),
                                      format_.is_json ? '\0' : format_.layout.separator, block_bytes, options_.live);
    return [this, blocks, selection]() -> Parser {
      TextBlock block = blocks->next();
      if (block.text.empty()) return {};
      return [this, block = std::move(block), selection] {
        return format_.is_json ? with_late_flags(json_lines::parse_block(block, columns(), selection))
                               : parse_csv_block(block, format_.layout, selection);
      };
    };
  }

 private:
  /// Some loggers write `done` only where it is set, which may be past the lines that decide the columns.
  [[nodiscard]] Chunk with_late_flags(Chunk chunk) const {
    if (options_.names_episodes || !positions_of(kEpisodeColumn).empty()) return chunk;
    for (const std::string& key : chunk.late_columns) {
      if (!episode_flag(key) && lower_case(key) != kEpisodeColumn) continue;
      chunk.assumptions.push_back(
          {Assumption::Kind::kEpisodes, "--episode-flags",
           fmt::format("{}: the key {} marks episodes, but comes too late to be a column; write it on every line, or "
                       "go without it with --episode-flags none",
                       name(), quote(key))});
    }
    return chunk;
  }

  TextFormat format_;
  std::function<ByteStream()> reopen_;
  ByteStream pipe_;
  TextOptions options_;
};

}  // namespace

std::shared_ptr<Table> open_text_table(ByteStream first, std::function<ByteStream()> reopen, const std::string& name,
                                       const TextOptions& options) {
  ByteStream stream = as_text(std::move(first), name);
  std::string sample;
  TextFormat format = detect_format(stream, sample, name, options);
  // Letting go of a file's stream closes it, so a trace may have more files than a process may keep open.
  ByteStream pipe = reopen ? ByteStream() : prepend(std::move(sample), std::move(stream));
  return std::make_shared<TextTable>(name, std::move(format), std::move(reopen), std::move(pipe), options);
}

}  // namespace lpcheck
