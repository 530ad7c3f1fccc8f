#include "frontends/formats/traces/python/python_table.hpp"

#include <algorithm>
#include <cmath>
#include <filesystem>
#include <map>
#include <mutex>
#include <nlohmann/json.hpp>
#include <python_scripts.hpp>
#include <tuple>

#include "frontends/formats/python/process.hpp"
#include "frontends/formats/traces/fields.hpp"
#include "frontends/formats/traces/serial_reader.hpp"
#include "frontends/io/read_files.hpp"
#include "lib/support/error.hpp"
#include "lib/support/limits.hpp"
#include "lib/support/text.hpp"

namespace lpcheck {
namespace {

constexpr PythonFormat kHdf5Format{"HDF5", "h5py", assets::hdf5_log_py};
constexpr PythonFormat kParquetFormat{"Parquet", "pyarrow", assets::parquet_log_py};
constexpr PythonFormat kBagFormat{"a ROS bag or MCAP", "rosbags", assets::bag_log_py};

/// The processes of one Python that wait to read one format. All the open logs of that format share them.
class IdleReaders {
 public:
  IdleReaders(std::string python, const char* script) : python_(std::move(python)), script_(script) {}

  static std::shared_ptr<IdleReaders> of(const std::string& python, const char* script) {
    static std::mutex mutex;
    static std::map<std::tuple<std::string, const char*, std::string>, std::weak_ptr<IdleReaders>> all;
    const std::scoped_lock lock(mutex);
    // A process stays in the folder in which it was started.
    std::error_code ignored;
    std::weak_ptr<IdleReaders>& known = all[{python, script, std::filesystem::current_path(ignored)}];
    std::shared_ptr<IdleReaders> readers = known.lock();
    if (!readers) known = readers = std::make_shared<IdleReaders>(python, script);
    return readers;
  }

  [[nodiscard]] std::shared_ptr<PythonProcess> take(const std::string& name) {
    const std::scoped_lock lock(mutex_);
    if (idle_.empty()) return std::make_shared<PythonProcess>(python_, std::vector<std::string>{script_}, name);
    std::shared_ptr<PythonProcess> process = std::move(idle_.back());
    idle_.pop_back();
    process->rename(name);
    return process;
  }

  /// Only one whose answer has been read to its end.
  void give_back(std::shared_ptr<PythonProcess> process) {
    const std::scoped_lock lock(mutex_);
    idle_.push_back(std::move(process));
  }

 private:
  std::string python_;
  const char* script_;
  std::mutex mutex_;
  std::vector<std::shared_ptr<PythonProcess>> idle_;
};

/// How to have one log read.
struct ReaderCommand {
  std::shared_ptr<IdleReaders> readers;
  std::string path;
  nlohmann::json options;

  /// Gives the process that will answer. `task` is the end of a request of serve.py.
  [[nodiscard]] std::shared_ptr<PythonProcess> ask(std::vector<std::string> task) const {
    task.insert(task.begin(), {path, options.dump(-1, ' ', true, nlohmann::json::error_handler_t::replace)});
    const std::string words = join(task, std::string(1, '\0'));
    const std::string request = fmt::format("{}\n{}", words.size(), words);
    std::shared_ptr<PythonProcess> process = readers->take(printable(path));
    if (process->has_started()) process->send(std::as_bytes(std::span(request)));
    return process;
  }
};

std::vector<Assumption> next_assumptions(PythonProcess& process, const std::string& name) {
  std::vector<Assumption> all;
  for (const std::string& text : process.next_array().texts()) {
    const std::size_t colon = text.find(':');
    const Assumption::Kind kind = assumption_kind(text.substr(0, colon)).value_or(Assumption::Kind::kLeftOut);
    all.push_back({kind, std::string(usual_flag(kind)), name + printable(text.substr(std::min(colon, text.size())))});
  }
  return all;
}

/// The message `D` of serve.py.
struct LogDescription {
  LogDescription(PythonProcess& process, const std::string& name)
      : columns(process.next_array().texts()),
        notes(process.next_array().texts()),
        files(process.next_array().texts()),
        left_out(process.next_array().texts()),
        assumptions(next_assumptions(process, name)),
        traits(process.next_array().texts()),
        repeated_columns(process.next_array().texts()) {
    for (std::string& note : notes) note = fmt::format("{}: {}", name, printable(note));
    for (std::string& part : left_out) part = printable(part);
  }

  [[nodiscard]] bool has_trait(std::string_view trait) const { return std::ranges::count(traits, trait) > 0; }

  std::vector<std::string> columns;
  std::vector<std::string> notes;
  std::vector<std::string> files;
  std::vector<std::string> left_out;
  std::vector<Assumption> assumptions;
  std::vector<std::string> traits;
  std::vector<std::string> repeated_columns;
};

class PythonTable : public Table {
 public:
  PythonTable(const std::string& name, LogDescription log, ReaderCommand command)
      : Table(name, log.columns), log_(std::move(log)), command_(std::move(command)) {}

  [[nodiscard]] std::string where(std::uint64_t place) const override {
    return fmt::format("{}, {} {}", name(), command_.options["last"] == true ? "last observation" : "row", place);
  }

  [[nodiscard]] std::vector<std::string> notes() const override { return log_.notes; }
  [[nodiscard]] std::vector<std::string> left_out() const override { return log_.left_out; }
  [[nodiscard]] std::vector<Assumption> assumptions() const override { return log_.assumptions; }
  [[nodiscard]] bool holds_values() const override { return log_.has_trait("holds values"); }
  [[nodiscard]] bool repeats_last_step(std::size_t column) const override {
    return std::ranges::count(log_.repeated_columns, columns()[column]) > 0;
  }

  /// Only a look at every episode shows whether there are any, so that is put off until they are asked for.
  [[nodiscard]] std::shared_ptr<Table> last_observations() const override {
    if (!log_.has_trait("last observations")) return nullptr;
    ReaderCommand command = command_;
    command.options["last"] = true;
    const std::shared_ptr<PythonProcess> process = command.ask({"describe"});
    if (!process->has_started() || process->next_message() != 'D')
      refuse("{}: its reader can no longer be started", name());
    LogDescription last(*process, name());
    command.readers->give_back(process);
    if (last.columns.empty()) return nullptr;
    return std::make_shared<PythonTable>(name(), std::move(last), std::move(command));
  }

  [[nodiscard]] Reader open(const Selection& selection) override {
    Block empty;
    for (const std::size_t column : selection.numbers) empty[column];
    for (const std::size_t column : selection.texts) empty[column];
    // Even if no column is wanted, one must count the rows.
    if (selection.episode || empty.empty()) empty[selection.episode.value_or(0)];
    ReaderCommand command = command_;
    // A column that is only passed on as text has no say in a verdict.
    if (holds_values() && !selection.texts.empty()) command.options["judged"] = selection.numbers;
    std::vector<std::string> task{"read"};
    for (const auto& entry : empty) task.push_back(std::to_string(entry.first));

    const std::shared_ptr<PythonProcess> process = command.ask(task);
    return [this, process, selection, empty, has_ended = false]() mutable -> Parser {
      if (has_ended) return {};
      has_ended = process->next_message() == 'Z';
      if (has_ended) {
        Chunk last{.columns = std::vector<std::vector<double>>(selection.numbers.size())};
        for (const std::string& column : process->next_array().texts()) last.late_columns.insert(column);
        last.assumptions = next_assumptions(*process, name());
        command_.readers->give_back(process);
        return parsed_already(std::move(last));
      }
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
      const SentArray& array = block.at(column);
      return array.header.holds_text() ? numbers_in_strings(array.texts(), *this, column, selection) : array.numbers();
    };
    const auto texts = [&](std::size_t column, std::size_t /*begin*/, std::size_t /*end*/) {
      const SentArray& array = block.at(column);
      const auto is_long = [](double value) { return std::abs(value) >= 1e15; };
      const bool needs_digits = array.header.holds_integers() && std::ranges::any_of(array.numbers(), is_long);
      return array.header.holds_text() || needs_digits ? array.texts() : std::vector<std::string>();
    };
    return slice_chunk(0, block.begin()->second.header.items(), selection, numbers, texts);
  }

  LogDescription log_;
  ReaderCommand command_;
};

nlohmann::json options_for_reader(const TraceFiles& options) {
  const auto or_null = [](const auto& value) { return value ? nlohmann::json(*value) : nlohmann::json(); };
  return {{"time_axis", or_null(options.time_axis)},
          {"steps_at", or_null(options.steps_at)},
          {"max_age", or_null(options.max_age)},
          {"episode_column", or_null(options.episode_column)},
          {"names_episodes", options.names_episodes()},
          {"has_episode_flags", options.episode_flags.value_or("none") != "none"},
          {"fills_gaps", options.hold.has_value()},
          {"last", false}};
}

}  // namespace

const PythonFormat* python_format_of_file(std::string_view start) {
  using namespace std::string_view_literals;
  // A block of the writer's own may come first, as in MATLAB's files. Its size is a power of two, from 512.
  for (std::size_t at = 0; at < start.size(); at = std::max<std::size_t>(512, 2 * at)) {
    if (start.substr(at).starts_with("\x89HDF\r\n")) return &kHdf5Format;
  }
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
  std::vector<std::string> failures;
  for (const std::string& python : python_candidates()) {
    ReaderCommand command{IdleReaders::of(python, format.script), path, options_for_reader(options)};
    const std::shared_ptr<PythonProcess> process = command.ask({"describe"});
    if (!process->has_started() || process->next_message() == 'M') {
      failures.push_back(python + ": " +
                         (process->has_started() ? join(process->next_array().texts(), " ") : "it cannot be run"));
      continue;
    }
    LogDescription log(*process, name);
    command.readers->give_back(process);
    if (log.columns.empty()) refuse("{}: it has no column of numbers", name);
    if (log.columns.size() > limits::kColumns) refuse("{}: more than {} columns", name, limits::kColumns);
    std::ranges::for_each(log.files, ReadFiles::note);
    return std::make_shared<PythonTable>(name, std::move(log), std::move(command));
  }
  refuse(
      "{}: this is {}, which lpcheck reads with Python's {}. Install that, as with pip install {}, or set "
      "LPCHECK_PYTHON to a Python that has it ({})",
      name, format.name, format.library, format.library, printable(join(failures, "; ")));
}

}  // namespace lpcheck
