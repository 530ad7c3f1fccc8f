#include "frontends/formats/traces/python/python_table.hpp"

#include <algorithm>
#include <filesystem>
#include <log_readers.hpp>
#include <map>
#include <nlohmann/json.hpp>

#include "frontends/formats/traces/python/reader_process.hpp"
#include "frontends/io/read_files.hpp"
#include "lib/support/error.hpp"
#include "lib/support/limits.hpp"
#include "lib/support/text.hpp"

namespace lpcheck {
namespace {

constexpr PythonFormat kHdf5Format{"HDF5", "h5py", assets::hdf5_log_py};
constexpr PythonFormat kParquetFormat{"Parquet", "pyarrow", assets::parquet_log_py};
constexpr PythonFormat kBagFormat{"a ROS bag or MCAP", "rosbags", assets::bag_log_py};

/// How to start the reader of one log.
struct ReaderCommand {
  std::string python;
  std::vector<std::string> arguments;
};

class PythonTable : public Table {
 public:
  PythonTable(const std::string& name, std::vector<std::string> columns, std::vector<std::string> notes,
              ReaderCommand command)
      : Table(name, std::move(columns)), notes_(std::move(notes)), command_(std::move(command)) {
    for (std::string& note : notes_) note = fmt::format("{}: {}", name, printable(note));
  }

  [[nodiscard]] std::string where(std::uint64_t place) const override {
    return fmt::format("{}, row {}", name(), place);
  }

  [[nodiscard]] std::vector<std::string> notes() const override { return notes_; }

  [[nodiscard]] Reader open(const Selection& selection) override {
    Block empty;
    for (const std::size_t column : selection.numbers) empty[column];
    for (const std::size_t column : selection.texts) empty[column];
    // Even if no column is wanted, one must count the rows.
    if (selection.episode || empty.empty()) empty[selection.episode.value_or(0)];
    std::vector<std::string> arguments = command_.arguments;
    arguments.emplace_back("read");
    for (const auto& entry : empty) arguments.push_back(std::to_string(entry.first));

    const auto process = std::make_shared<ReaderProcess>(command_.python, arguments, name());
    return [this, process, selection, empty, has_ended = false]() mutable -> Parser {
      has_ended = has_ended || process->next_message() == 'Z';
      if (has_ended) return {};
      Block block = empty;
      for (auto& entry : block) entry.second = process->next_array();
      return [this, selection, block = std::move(block)] { return chunk_of(block, selection); };
    };
  }

 private:
  /// By column.
  using Block = std::map<std::size_t, SentArray>;

  [[nodiscard]] Chunk chunk_of(const Block& block, const Selection& selection) const {
    const auto numbers = [&](std::size_t column, std::size_t /*begin*/, std::size_t /*end*/) {
      if (block.at(column).header.holds_text())
        refuse("{}: column {} holds text where numbers are needed", name(), quote(columns()[column]));
      return block.at(column).numbers();
    };
    const auto texts = [&](std::size_t column, std::size_t /*begin*/, std::size_t /*end*/) {
      const SentArray& array = block.at(column);
      return array.header.holds_text() || array.header.holds_integers() ? array.texts() : std::vector<std::string>();
    };
    return slice_chunk(0, block.begin()->second.header.items(), selection, numbers, texts);
  }

  std::vector<std::string> notes_;
  ReaderCommand command_;
};

std::string options_for_reader(const TraceFiles& options) {
  nlohmann::json all{{"time_axis", nullptr},
                     {"steps_at", nullptr},
                     {"has_episode_flags", options.episode_flags.value_or("none") != "none"}};
  if (options.time_axis) all["time_axis"] = *options.time_axis;
  if (options.steps_at) all["steps_at"] = *options.steps_at;
  return all.dump(-1, ' ', true, nlohmann::json::error_handler_t::replace);
}

}  // namespace

const PythonFormat* python_format_of_file(std::string_view start) {
  using namespace std::string_view_literals;
  if (start.starts_with("\x89HDF\r\n")) return &kHdf5Format;
  // A header of text may start with PAR1 too, but not with a control character after it.
  if (start.starts_with("PAR1\x15")) return &kParquetFormat;
  const bool is_bag =
      start.starts_with("#ROSBAG V") || start.starts_with("\x89MCAP") || start.starts_with("SQLite format 3\0"sv);
  return is_bag ? &kBagFormat : nullptr;
}

const PythonFormat* python_format_of_folder(const std::string& path) {
  const auto holds = [&](const char* file) {
    std::error_code ignored;
    return std::filesystem::exists(std::filesystem::path(path) / file, ignored);
  };
  if (holds("metadata.yaml")) return &kBagFormat;
  if (holds("data/main_data.hdf5")) return &kHdf5Format;
  return holds("meta/info.json") ? &kParquetFormat : nullptr;
}

std::shared_ptr<Table> open_python_table(const std::string& path, const PythonFormat& format,
                                         const TraceFiles& options) {
  const std::string name = printable(path);
  const std::vector<std::string> arguments{format.script, path, options_for_reader(options)};
  std::vector<std::string> describing = arguments;
  describing.emplace_back("describe");
  std::vector<std::string> failures;
  for (const std::string& python : python_candidates()) {
    ReaderProcess process(python, describing, name);
    if (!process.has_started() || process.next_message() == 'M') {
      failures.push_back(python + ": " +
                         (process.has_started() ? join(process.next_array().texts(), " ") : "it cannot be run"));
      continue;
    }
    std::vector<std::string> columns = process.next_array().texts();
    if (columns.empty()) refuse("{}: it has no column of numbers", name);
    if (columns.size() > limits::kColumns) refuse("{}: more than {} columns", name, limits::kColumns);
    std::vector<std::string> notes = process.next_array().texts();
    std::ranges::for_each(process.next_array().texts(), ReadFiles::note);
    return std::make_shared<PythonTable>(name, std::move(columns), std::move(notes), ReaderCommand{python, arguments});
  }
  refuse(
      "{}: this is {}, which lpcheck reads with Python's {}. Install that, as with pip install {}, or set "
      "LPCHECK_PYTHON to a Python that has it ({})",
      name, format.name, format.library, format.library, printable(join(failures, "; ")));
}

}  // namespace lpcheck
