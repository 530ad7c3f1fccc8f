#include "frontends/formats/traces/numpy/npz_table.hpp"

#include <algorithm>
#include <map>
#include <utility>

#include "frontends/formats/traces/numpy/numpy_layout.hpp"
#include "lib/support/error.hpp"
#include "lib/support/text.hpp"

namespace lpcheck {
namespace {

/// The array's items, without the last entry along an axis that has one too many.
ByteStream steps_of(const NumpyArchive& archive, const NumpyLayout::Array& array) {
  if (!array.fit.longer_axis) return archive.items(array.name);
  const std::vector<std::size_t>& shape = array.header.shape;
  std::size_t entry_bytes = array.header.item_bytes;
  for (std::size_t axis = *array.fit.longer_axis + 1; axis < shape.size(); ++axis) entry_bytes *= shape[axis];
  const std::size_t kept_bytes = (shape[*array.fit.longer_axis] - 1) * entry_bytes;
  return [items = archive.items(array.name), place = archive.place(array.name), entry_bytes, kept_bytes,
          left = kept_bytes](std::span<char> buffer) mutable {
    if (left == 0) {
      read_exactly(items, entry_bytes, place);
      left = kept_bytes;
    }
    const std::size_t count = items(buffer.first(std::min(buffer.size(), left)));
    left -= count;
    return count;
  };
}

class NpzTable : public Table {
 public:
  NpzTable(const std::string& name, NumpyLayout layout, std::function<InputFile()> reopen)
      : Table(name, layout.names), layout_(std::move(layout)), reopen_(std::move(reopen)) {}

  [[nodiscard]] std::string where(std::uint64_t place) const override {
    return fmt::format("{}, row {}", name(), place);
  }

  [[nodiscard]] std::vector<std::string> notes() const override { return layout_.notes; }

  [[nodiscard]] Reader open(const Selection& selection) override {
    for (const std::size_t position : selection.numbers) {
      const NumpyLayout::Column& column = layout_.columns[position];
      if (column.kind == NumpyLayout::Column::Kind::kStored && layout_.arrays[column.array].header.holds_text())
        refuse("{}: column {} holds text where numbers are needed", name(), quote(columns()[position]));
    }
    const NumpyArchive archive(reopen_());
    std::vector<std::size_t> wanted = selection.numbers;
    wanted.insert(wanted.end(), selection.texts.begin(), selection.texts.end());
    if (selection.episode) wanted.push_back(*selection.episode);
    std::map<std::size_t, std::pair<ByteStream, std::string>> streams;
    for (const std::size_t position : wanted) {
      const NumpyLayout::Column& column = layout_.columns[position];
      if (column.kind != NumpyLayout::Column::Kind::kStored || streams.contains(column.array)) continue;
      const NumpyLayout::Array& array = layout_.arrays[column.array];
      streams[column.array] = {steps_of(archive, array), archive.place(array.name)};
    }
    return [this, selection, streams = std::move(streams), next = std::size_t{0}]() mutable -> Parser {
      const std::size_t begin = std::exchange(next, std::min(layout_.rows(), next + kSliceRows));
      std::map<std::size_t, std::string> data;
      for (const auto& [index, source] : streams) {
        const NumpyLayout::Array& array = layout_.arrays[index];
        data[index] =
            read_exactly(source.first, (next - begin) * array.fit.width * array.header.item_bytes, source.second);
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
  [[nodiscard]] std::vector<double> values(const NumpyLayout::Column& column,
                                           const std::map<std::size_t, std::string>& data, std::size_t begin,
                                           std::size_t end) const {
    std::vector<double> numbers(end - begin);
    const std::size_t length = layout_.steps_shape.back();
    for (std::size_t row = begin; row < end; ++row) {
      if (column.kind != NumpyLayout::Column::Kind::kStored) {
        const bool is_first_axis = (column.kind == NumpyLayout::Column::Kind::kTime) == (layout_.time_axis == 0);
        const std::size_t count = is_first_axis ? row / length : row % length;
        numbers[row - begin] = static_cast<double>(count);
        continue;
      }
      const NumpyLayout::Array& array = layout_.arrays[column.array];
      const std::size_t item = (row - begin) * array.fit.width + column.index;
      numbers[row - begin] = array.header.number(&data.at(column.array)[item * array.header.item_bytes]);
    }
    return numbers;
  }

  [[nodiscard]] std::vector<std::string> texts(const NumpyLayout::Column& column,
                                               const std::map<std::size_t, std::string>& data, std::size_t rows) const {
    if (column.kind != NumpyLayout::Column::Kind::kStored) return {};
    const NumpyLayout::Array& array = layout_.arrays[column.array];
    if (!array.header.holds_text() && !array.header.holds_integers()) return {};
    const char* items = data.at(column.array).data();
    std::vector<std::string> texts(rows);
    for (std::size_t row = 0; row < rows; ++row)
      texts[row] = array.header.text(items + (row * array.fit.width + column.index) * array.header.item_bytes);
    return texts;
  }

  NumpyLayout layout_;
  std::function<InputFile()> reopen_;
};

}  // namespace

std::shared_ptr<Table> open_npz_table(const std::function<InputFile()>& reopen, std::optional<std::size_t> time_axis) {
  const NumpyArchive archive(reopen());
  return std::make_shared<NpzTable>(archive.name(), NumpyLayout::of(archive, time_axis), reopen);
}

}  // namespace lpcheck
