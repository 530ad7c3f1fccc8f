#include "frontends/formats/traces/numpy/npz_table.hpp"

#include <algorithm>
#include <map>
#include <utility>

#include "frontends/formats/traces/fields.hpp"
#include "frontends/formats/traces/numpy/numpy_layout.hpp"
#include "lib/support/error.hpp"
#include "lib/support/text.hpp"

namespace lpcheck {
namespace {

enum class NpzRows : bool { kSteps, kLastObservations };

/// The bytes to pass over, and then those to keep.
struct Stretch {
  std::size_t skipped = 0;
  std::size_t kept = 0;
};

ByteStream stretches_of(ByteStream items, std::vector<Stretch> stretches, std::string place) {
  return [items = std::move(items), stretches = std::move(stretches), place = std::move(place), next = std::size_t{0},
          left = std::size_t{0}](std::span<char> buffer) mutable {
    constexpr std::size_t kPieceBytes = std::size_t{1} << 20U;
    for (; left == 0 && next < stretches.size(); left = stretches[next++].kept) {
      for (std::size_t skipped = stretches[next].skipped; skipped > 0;)
        skipped -= read_exactly(items, std::min(skipped, kPieceBytes), place).size();
    }
    if (left == 0) return items(buffer);
    const std::size_t count = items(buffer.first(std::min(buffer.size(), left)));
    left -= count;
    return count;
  };
}

class NpzTable : public Table {
 public:
  NpzTable(const std::string& name, NumpyLayout layout, std::function<InputFile()> reopen, NpzRows kind)
      : Table(name, layout.names), layout_(std::move(layout)), reopen_(std::move(reopen)), kind_(kind) {
    const std::vector<std::size_t>& steps = layout_.steps_shape;
    if (steps.size() == 2) (layout_.time_axis == 0 ? rows_at_once_ : runs_) = steps[1 - layout_.time_axis];
    if (!layout_.episode_ends.empty()) runs_ = layout_.episode_ends.size();
    rows_ = kind == NpzRows::kSteps ? layout_.rows() : runs_ * rows_at_once_;
  }

  [[nodiscard]] std::string where(std::uint64_t place) const override {
    return fmt::format("{}, {} {}", name(), kind_ == NpzRows::kSteps ? "row" : "last observation", place);
  }

  [[nodiscard]] std::vector<std::string> notes() const override { return layout_.notes; }
  [[nodiscard]] std::vector<std::string> left_out() const override { return layout_.left_out; }
  [[nodiscard]] std::vector<Assumption> assumptions() const override { return layout_.assumptions; }

  [[nodiscard]] std::shared_ptr<Table> last_observations() const override {
    const auto is_longer = [](const NumpyLayout::Array& array) { return array.fit.longer_axis.has_value(); };
    if (kind_ != NpzRows::kSteps || layout_.rows() == 0 || std::ranges::none_of(layout_.arrays, is_longer))
      return nullptr;
    return std::make_shared<NpzTable>(name(), layout_, reopen_, NpzRows::kLastObservations);
  }

  [[nodiscard]] bool repeats_last_step(std::size_t position) const override {
    const NumpyLayout::Column& column = layout_.columns[position];
    if (kind_ == NpzRows::kSteps || column.kind == NumpyLayout::Column::Kind::kLane) return false;
    return column.kind == NumpyLayout::Column::Kind::kTime || !layout_.arrays[column.array].fit.longer_axis;
  }

  [[nodiscard]] Reader open(const Selection& selection) override {
    const NumpyArchive archive(reopen_(), layout_.is_transposed);
    std::vector<std::size_t> wanted = selection.numbers;
    wanted.insert(wanted.end(), selection.texts.begin(), selection.texts.end());
    if (selection.episode) wanted.push_back(*selection.episode);
    std::map<std::size_t, std::pair<ByteStream, std::string>> streams;
    for (const std::size_t position : wanted) {
      const NumpyLayout::Column& column = layout_.columns[position];
      if (column.kind != NumpyLayout::Column::Kind::kStored || streams.contains(column.array)) continue;
      const NumpyLayout::Array& array = layout_.arrays[column.array];
      streams[column.array] = {items_of(archive, array), archive.place(array.name)};
    }
    std::size_t width = 0;
    for (const auto& entry : streams) width += layout_.arrays[entry.first].fit.width;
    return [this, shared = std::make_shared<const Selection>(selection), streams = std::move(streams),
            step = rows_per_slice(width), next = std::size_t{0}]() mutable -> Parser {
      const std::size_t begin = std::exchange(next, std::min(rows_, next + step));
      std::map<std::size_t, std::string> data;
      for (const auto& [index, source] : streams) {
        const NumpyLayout::Array& array = layout_.arrays[index];
        data[index] =
            read_exactly(source.first, (next - begin) * array.fit.width * array.header.item_bytes, source.second);
        if (next == rows_) expect_end(source.first, source.second);
      }
      if (begin == next) return {};
      return [this, shared, data = std::move(data), begin, end = next] {
        return slice_chunk(
            begin, end, *shared,
            [&](std::size_t column, std::size_t from, std::size_t to) {
              const NumpyLayout::Column& laid = layout_.columns[column];
              if (laid.kind == NumpyLayout::Column::Kind::kStored && layout_.arrays[laid.array].header.holds_text())
                return numbers_in_strings(texts(laid, data, to - from), *this, column, *shared);
              return values(laid, data, from, to);
            },
            [&](std::size_t column, std::size_t from, std::size_t to) {
              return texts(layout_.columns[column], data, to - from);
            });
      };
    };
  }

 private:
  [[nodiscard]] std::size_t steps_of_run(std::size_t run) const {
    const std::vector<std::size_t>& ends = layout_.episode_ends;
    return ends.empty() ? layout_.steps_shape[layout_.time_axis] : ends[run] - (run == 0 ? 0 : ends[run - 1]);
  }

  /// Those of the array's items that belong to this table's rows.
  [[nodiscard]] ByteStream items_of(const NumpyArchive& archive, const NumpyLayout::Array& array) const {
    if (kind_ == NpzRows::kSteps && !array.fit.longer_axis) return archive.items(array.name);
    const std::size_t entry = rows_at_once_ * array.fit.width * array.header.item_bytes;
    const std::size_t extra = array.fit.longer_axis ? entry : 0;
    std::vector<Stretch> stretches;
    for (std::size_t run = 0; run < runs_; ++run) {
      const std::size_t steps = steps_of_run(run) * entry;
      stretches.push_back(kind_ == NpzRows::kSteps ? Stretch{run == 0 ? 0 : extra, steps}
                                                   : Stretch{steps + extra - entry, entry});
    }
    if (kind_ == NpzRows::kSteps) stretches.push_back({extra, 0});
    return stretches_of(archive.items(array.name), std::move(stretches), archive.place(array.name));
  }

  /// A row's environment or listed episode, and its step there.
  [[nodiscard]] std::pair<std::size_t, std::size_t> lane_and_step(std::size_t row) const {
    if (kind_ == NpzRows::kLastObservations) return {row, steps_of_run(row / rows_at_once_) - 1};
    if (const std::vector<std::size_t>& ends = layout_.episode_ends; !ends.empty()) {
      const auto episode = static_cast<std::size_t>(std::ranges::upper_bound(ends, row) - ends.begin());
      return {episode, row + steps_of_run(episode) - ends[episode]};
    }
    const std::size_t length = layout_.steps_shape.back();
    return layout_.time_axis == 0 ? std::pair(row % length, row / length) : std::pair(row / length, row % length);
  }

  [[nodiscard]] std::vector<double> values(const NumpyLayout::Column& column,
                                           const std::map<std::size_t, std::string>& data, std::size_t begin,
                                           std::size_t end) const {
    std::vector<double> numbers(end - begin);
    if (column.kind == NumpyLayout::Column::Kind::kStored) {
      const NumpyLayout::Array& array = layout_.arrays[column.array];
      array.header.numbers(&data.at(column.array)[column.index * array.header.item_bytes], array.fit.width, numbers);
      return numbers;
    }
    for (std::size_t row = begin; row < end; ++row) {
      const auto [lane, step] = lane_and_step(row);
      numbers[row - begin] = static_cast<double>(column.kind == NumpyLayout::Column::Kind::kLane ? lane : step);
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
  NpzRows kind_;
  /// The file holds so many runs of consecutive times, and so many rows at each time.
  std::size_t runs_ = 1;
  std::size_t rows_at_once_ = 1;
  std::size_t rows_ = 0;
};

}  // namespace

std::shared_ptr<Table> open_npz_table(const std::function<InputFile()>& reopen, const TraceFiles& options) {
  const InputFile file = reopen();
  return std::make_shared<NpzTable>(file.name(), NumpyLayout::of(file, options), reopen, NpzRows::kSteps);
}

}  // namespace lpcheck
