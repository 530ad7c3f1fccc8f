#include "frontends/formats/traces/npz_table.hpp"

#include <unistd.h>
#include <zip.h>

#include <algorithm>
#include <map>
#include <utility>

#include "frontends/formats/traces/npy.hpp"
#include "lib/support/error.hpp"
#include "lib/support/limits.hpp"
#include "lib/support/text.hpp"
#include "lib/trace/trace.hpp"

namespace lpcheck {
namespace {

class Archive {
 public:
  explicit Archive(InputFile file) : name_(file.name()) {
    const int descriptor = file.duplicate_descriptor();
    int code = 0;
    zip_ = {zip_fdopen(descriptor, 0, &code), [](zip_t* zip) {
              if (zip != nullptr) zip_discard(zip);
            }};
    if (zip_) return;
    close(descriptor);
    refuse("{}: the .npz archive is truncated or corrupt", name_);
  }

  [[nodiscard]] const std::string& name() const { return name_; }
  [[nodiscard]] std::string place(const std::string& array) const {
    return fmt::format("{}, array {}", name_, quote(array));
  }

  [[nodiscard]] std::vector<std::string> arrays() const {
    std::vector<std::string> names;
    for (zip_int64_t i = 0; i < zip_get_num_entries(zip_.get(), 0); ++i) {
      const char* found = zip_get_name(zip_.get(), static_cast<zip_uint64_t>(i), 0);
      const std::string_view member = found != nullptr ? found : "";
      if (member.ends_with(".npy")) names.emplace_back(member.substr(0, member.size() - 4));
    }
    return names;
  }

  [[nodiscard]] ByteStream open(const std::string& array) const {
    // The deleter keeps the archive open for as long as its member is.
    const std::shared_ptr<zip_file_t> member(zip_fopen(zip_.get(), (array + ".npy").c_str(), 0),
                                             [zip = zip_](zip_file_t* file) {
                                               if (file != nullptr) zip_fclose(file);
                                             });
    if (!member) refuse("{}: {}", place(array), zip_strerror(zip_.get()));
    return [member, where = place(array)](std::span<char> buffer) {
      const zip_int64_t count = zip_fread(member.get(), buffer.data(), buffer.size());
      if (count < 0) refuse("{}: the data is corrupt ({})", where, zip_file_strerror(member.get()));
      return static_cast<std::size_t>(count);
    };
  }

 private:
  std::string name_;
  std::shared_ptr<zip_t> zip_;
};

/// Reading past the last item is what makes libzip compare the checksum.
void expect_end(const ByteStream& stream, const std::string& place) {
  char extra = 0;
  if (stream({&extra, 1}) != 0) refuse("{}: there is more data than its shape says", place);
}

std::string read_whole(const ByteStream& stream, const NpyHeader& header, std::size_t limit, const std::string& place) {
  if (header.items() * header.item_bytes > limit) refuse("{}: larger than the limit of {} MiB", place, limit >> 20U);
  std::string data = read_exactly(stream, header.items() * header.item_bytes, place);
  expect_end(stream, place);
  return data;
}

struct StepArray {
  std::string name;
  NpyHeader header;
  std::size_t width = 1;
};

struct NpzColumn {
  enum class Kind : std::uint8_t { kStored, kEpisode, kStep };
  Kind kind = Kind::kStored;
  std::size_t array = 0;
  std::size_t index = 0;
};

struct NpzLayout {
  std::vector<std::size_t> steps_shape;  ///< T, or E and T
  std::vector<StepArray> arrays;
  std::vector<std::string> names;
  std::vector<NpzColumn> columns;
  std::vector<std::string> notes;

  [[nodiscard]] std::size_t rows() const { return NpyHeader{.shape = steps_shape}.items(); }
  /// Arrays of T×1 are the steps of one vectorised environment, since episodes of one step would mean nothing.
  [[nodiscard]] std::size_t episode_length() const { return steps_shape.back() == 1 ? rows() : steps_shape.back(); }
};

/// `episode`, `step` or `reward`, if the array has that name or its plural; otherwise "".
std::string bookkeeping_name(const std::string& array) {
  std::string name = lower_case(array);
  if (array == name && name.ends_with('s')) name.pop_back();
  return is_bookkeeping_column(name) ? name : "";
}

class NpzSurvey {
 public:
  explicit NpzSurvey(const Archive& archive) : archive_(archive) {
    for (const std::string& name : archive.arrays())
      headers_[name] = NpyHeader::read(archive.open(name), archive.place(name));
  }

  NpzLayout run() && {
    find_steps_shape();
    for (const std::string& name : archive_.arrays()) add_array(name, headers_.at(name));
    for (const auto& [name, kind] :
         {std::pair(kEpisodeColumn, NpzColumn::Kind::kEpisode), std::pair(kStepColumn, NpzColumn::Kind::kStep)}) {
      if (layout_.steps_shape.size() == 1 || std::ranges::count(layout_.names, name, lower_case) > 0) continue;
      layout_.names.push_back(name);
      layout_.columns.push_back({kind});
      if (kind == NpzColumn::Kind::kEpisode) note_order_of_axes();
    }
    return std::move(layout_);
  }

 private:
  /// Vectorised environments log time first, and nothing in the file says which axis is which.
  void note_order_of_axes() {
    const std::vector<std::size_t>& shape = layout_.steps_shape;
    if (shape[0] <= shape[1]) return;
    layout_.notes.push_back(
        shape[1] == 1
            ? fmt::format("{}: arrays of {}×1 were read as one episode.", archive_.name(), shape[0])
            : fmt::format("{}: the arrays were read as {} of {}. If time is their first axis, the returns are wrong: "
                          "save them with swapaxes(0, 1).",
                          archive_.name(), counted(shape[0], "episode"), counted(shape[1], "step")));
  }

  void find_steps_shape() {
    if (headers_.empty())
      refuse("{}: this zip archive holds no NumPy array (save a spreadsheet as CSV)", archive_.name());
    for (const char* main : {"responses", "states"}) {
      if (!headers_.contains(main) || !layout_.steps_shape.empty()) continue;
      layout_.steps_shape = headers_.at(main).shape;
      if (layout_.steps_shape.empty() || layout_.steps_shape.size() > 3)
        refuse("{}: its shape must be T×D or E×T×D", archive_.place(main));
      if (layout_.steps_shape.size() > 1) layout_.steps_shape.pop_back();
    }
    if (!layout_.steps_shape.empty()) return;
    // Otherwise it may hold one array for each column.
    for (const auto& [name, header] : headers_) {
      if (header.holds_numbers() && header.shape.size() == 1)
        layout_.steps_shape = std::max(layout_.steps_shape, header.shape);
    }
    if (layout_.steps_shape.empty()) {
      refuse("{}: expected arrays named \"states\" and \"responses\", found {}", archive_.name(),
             abridge(archive_.arrays()));
    }
  }

  void add_array(const std::string& name, const NpyHeader& header) {
    const std::vector<std::size_t>& steps = layout_.steps_shape;
    const bool follows_steps = header.shape.size() >= steps.size() && header.shape.size() <= steps.size() + 1 &&
                               std::equal(steps.begin(), steps.end(), header.shape.begin());
    const bool is_main = name == "states" || name == "responses";
    if (is_main && !header.holds_numbers())
      refuse("{}: it must hold float32, float64 or integers", archive_.place(name));
    if (is_main && !follows_steps)
      refuse("{}: \"states\" and \"responses\" differ in their number of steps", archive_.name());
    const std::size_t width = header.shape.size() > steps.size() ? header.shape.back() : 1;
    constexpr std::size_t kLongestLabelBytes = 4096;
    const bool holds_labels = bookkeeping_name(name) == kEpisodeColumn && header.holds_text() && width == 1 &&
                              header.item_bytes <= kLongestLabelBytes;
    if (!follows_steps || !(header.holds_numbers() || holds_labels)) {
      if (bookkeeping_name(name).empty() || header.items() <= 1) return;
      layout_.notes.push_back(fmt::format("{}: it was not read, since it {}.", archive_.place(name),
                                          follows_steps ? "holds neither float32, float64, integers nor plain strings"
                                                        : "does not have one entry for each step"));
      return;
    }
    if (layout_.names.size() + width > limits::kColumns)
      refuse("{}: more than {} columns", archive_.name(), limits::kColumns);
    const std::vector<std::string> names = column_names(name, width, header.shape.size() > steps.size());
    for (std::size_t i = 0; i < width; ++i) {
      layout_.names.push_back(names[i]);
      layout_.columns.push_back({NpzColumn::Kind::kStored, layout_.arrays.size(), i});
    }
    layout_.arrays.push_back({name, header, width});
  }

  [[nodiscard]] std::vector<std::string> column_names(const std::string& array, std::size_t width,
                                                      bool is_matrix) const {
    static const std::map<std::string, std::string> kShortNames{{"states", "s"}, {"responses", "z"}, {"actions", "a"}};
    static const std::multimap<std::string, std::string> kLists{{"states", "state_names"},
                                                                {"responses", "neuron_names"},
                                                                {"responses", "response_names"},
                                                                {"actions", "action_names"}};
    for (auto [list, end] = kLists.equal_range(array); list != end; ++list) {
      if (headers_.contains(list->second)) return read_names(list->second, width);
    }
    for (const std::string& singular : {kEpisodeColumn, kStepColumn, kRewardColumn}) {
      if (width == 1 && (array == singular || array == singular + "s")) return {singular};
    }
    if (!is_matrix && !kShortNames.contains(array)) return {array};
    std::vector<std::string> names;
    for (std::size_t i = 0; i < width; ++i)
      names.push_back((kShortNames.contains(array) ? kShortNames.at(array) : array) + std::to_string(i));
    return names;
  }

  [[nodiscard]] std::vector<std::string> read_names(const std::string& list, std::size_t width) const {
    const std::string place = archive_.place(list);
    const ByteStream stream = archive_.open(list);
    const NpyHeader header = NpyHeader::read(stream, place);
    if (!header.holds_text())
      refuse("{}: names must be plain strings, as np.array(names, dtype=str) makes them", place);
    if (header.items() != width)
      refuse("{}: {} for {}", place, counted(header.items(), "name"), counted(width, "column"));
    const std::string data = read_whole(stream, header, limits::kLineBytes, place);
    std::vector<std::string> names;
    for (std::size_t i = 0; i < width; ++i) names.push_back(header.text(data.data() + i * header.item_bytes));
    return names;
  }

  const Archive& archive_;
  std::map<std::string, NpyHeader> headers_;
  NpzLayout layout_;
};

class NpzTable : public Table {
 public:
  NpzTable(const std::string& name, NpzLayout layout, std::function<InputFile()> reopen)
      : Table(name, layout.names), layout_(std::move(layout)), reopen_(std::move(reopen)) {}

  [[nodiscard]] std::string where(std::uint64_t place) const override {
    return fmt::format("{}, row {}", name(), place);
  }

  [[nodiscard]] std::vector<std::string> notes() const override { return layout_.notes; }

  [[nodiscard]] Reader open(const Selection& selection) override {
    for (const std::size_t position : selection.numbers) {
      const NpzColumn& column = layout_.columns[position];
      if (column.kind == NpzColumn::Kind::kStored && layout_.arrays[column.array].header.holds_text())
        refuse("{}: column {} holds text where numbers are needed", name(), quote(columns()[position]));
    }
    const Archive archive(reopen_());
    std::vector<std::size_t> wanted = selection.numbers;
    wanted.insert(wanted.end(), selection.texts.begin(), selection.texts.end());
    if (selection.episode) wanted.push_back(*selection.episode);
    std::map<std::size_t, std::pair<ByteStream, std::string>> streams;
    for (const std::size_t position : wanted) {
      const NpzColumn& column = layout_.columns[position];
      if (column.kind != NpzColumn::Kind::kStored || streams.contains(column.array)) continue;
      const StepArray& array = layout_.arrays[column.array];
      streams[column.array] = {open_in_c_order(archive, array), archive.place(array.name)};
    }
    return [this, selection, streams = std::move(streams), next = std::size_t{0}]() mutable -> Parser {
      const std::size_t begin = std::exchange(next, std::min(layout_.rows(), next + kSliceRows));
      std::map<std::size_t, std::string> data;
      for (const auto& [index, source] : streams) {
        const StepArray& array = layout_.arrays[index];
        data[index] = read_exactly(source.first, (next - begin) * array.width * array.header.item_bytes, source.second);
        if (next == layout_.rows()) expect_end(source.first, source.second);
      }
      if (begin == next) return {};
      return [this, selection, data = std::move(data), begin, end = next] {
        return slice_chunk(
            begin, end, selection,
            [&](std::size_t column, std::size_t from, std::size_t to) {
              return values(layout_.columns[column], data, from, to);
            },
            [&](std::size_t column, std::size_t from, std::size_t to) {
              return texts(layout_.columns[column], data, to - from);
            });
      };
    };
  }

 private:
  /// An array in C order streams. One in Fortran order has each step spread over its whole length, so it is loaded.
  static ByteStream open_in_c_order(const Archive& archive, const StepArray& array) {
    const std::string place = archive.place(array.name);
    ByteStream stream = archive.open(array.name);
    const NpyHeader header = NpyHeader::read(stream, place);
    if (!header.fortran_order) return stream;
    return prepend(header.to_c_order(read_whole(stream, header, limits::kArrayBytes, place)),
                   [](std::span<char> /*buffer*/) { return std::size_t{0}; });
  }

  [[nodiscard]] std::vector<double> values(const NpzColumn& column, const std::map<std::size_t, std::string>& data,
                                           std::size_t begin, std::size_t end) const {
    std::vector<double> numbers(end - begin);
    const std::size_t length = layout_.episode_length();
    for (std::size_t row = begin; row < end; ++row) {
      if (column.kind != NpzColumn::Kind::kStored) {
        const std::size_t count = column.kind == NpzColumn::Kind::kEpisode ? row / length : row % length;
        numbers[row - begin] = static_cast<double>(count);
        continue;
      }
      const StepArray& array = layout_.arrays[column.array];
      const std::size_t item = (row - begin) * array.width + column.index;
      numbers[row - begin] = array.header.number(&data.at(column.array)[item * array.header.item_bytes]);
    }
    return numbers;
  }

  [[nodiscard]] std::vector<std::string> texts(const NpzColumn& column, const std::map<std::size_t, std::string>& data,
                                               std::size_t rows) const {
    if (column.kind != NpzColumn::Kind::kStored) return {};
    const StepArray& array = layout_.arrays[column.array];
    if (!array.header.holds_text() && !array.header.holds_integers()) return {};
    const char* items = data.at(column.array).data();
    std::vector<std::string> texts(rows);
    for (std::size_t row = 0; row < rows; ++row)
      texts[row] = array.header.text(items + (row * array.width + column.index) * array.header.item_bytes);
    return texts;
  }

  NpzLayout layout_;
  std::function<InputFile()> reopen_;
};

}  // namespace

std::shared_ptr<Table> open_npz_table(const std::function<InputFile()>& reopen) {
  const Archive archive(reopen());
  return std::make_shared<NpzTable>(archive.name(), NpzSurvey(archive).run(), reopen);
}

}  // namespace lpcheck
