// In this layout the pixels under one row of a kernel are a contiguous matrix, and so are that row's weights. A
// convolution is therefore a sum of small products on the image where it lies, and its padding costs nothing.
#include "lib/network/image_layers.hpp"

#include <Eigen/Core>
#include <algorithm>

#include "lib/network/product.hpp"
#include "lib/support/simd.hpp"

namespace lpcheck {
namespace {

/// One row of the kernel, cut to the image, at neighbouring output pixels that all cut it alike.
struct KernelRow {
  std::size_t pixel;   ///< the first output pixel
  std::size_t pixels;  ///< how many
  std::size_t input;   ///< the first element under the kernel, at the first of them
  std::size_t weight;
  std::size_t length;  ///< in elements
};

template <typename Visit>
void for_each_kernel_row(const Convolution& c, std::size_t y, const Visit& visit) {
  const auto taps_within = [&](std::size_t place, std::size_t extent) {
    return std::pair(c.padding - std::min(c.padding, place * c.stride),
                     std::min(c.kernel, extent + c.padding - place * c.stride));
  };
  const auto [top, bottom] = taps_within(y, c.height);
  for (std::size_t row = top; row < bottom; ++row) {
    for (std::size_t x = 0, end = 0; x < c.out_width(); x = end) {
      const auto taps = taps_within(x, c.width);
      while (end < c.out_width() && taps_within(end, c.width) == taps) ++end;
      const std::size_t pixel = (y * c.stride + row - c.padding) * c.width + x * c.stride + taps.first - c.padding;
      visit(KernelRow{y * c.out_width() + x, end - x, pixel * c.channels,
                      (row * c.kernel + taps.first) * c.channels * c.filters, (taps.second - taps.first) * c.channels});
    }
  }
}

/// The statistics of a GroupNorm. A `Row` has a value for each channel and sequence, as one pixel has.
template <typename Scalar>
struct GroupStatistics {
  using Row = Eigen::Array<Scalar, Eigen::Dynamic, 1>;
  using Grid = Eigen::Array<Scalar, Eigen::Dynamic, Eigen::Dynamic>;

  GroupStatistics(const GroupNorm& shape, const LayerData<Scalar>& data)
      : pixels(static_cast<Eigen::Index>(shape.pixels)),
        channels(static_cast<Eigen::Index>(shape.channels)),
        group_size(static_cast<Eigen::Index>(shape.channels / shape.groups)),
        batch(static_cast<Eigen::Index>(data.batch)) {
    constexpr auto kEpsilon = Scalar(1e-5);
    const auto in = image(data.in);
    mean = group_means(summed([&](Eigen::Index p) { return in.col(p); }));
    const Row variance = group_means(summed([&](Eigen::Index p) { return (in.col(p) - mean).square(); }));
    inverse_deviation = (variance + kEpsilon).sqrt().inverse();
  }

  /// A column for each pixel.
  [[nodiscard]] auto image(const Scalar* values) const {
    return Eigen::Map<const Grid>(values, channels * batch, pixels);
  }
  [[nodiscard]] auto image(Scalar* values) const { return Eigen::Map<Grid>(values, channels * batch, pixels); }

  template <typename Term>
  [[nodiscard]] Row summed(const Term& term) const {
    Row sum = Row::Zero(channels * batch);
    for (Eigen::Index p = 0; p < pixels; ++p) sum += term(p);
    return sum;
  }

  /// From sums over the pixels to means over the groups, repeated for each of their channels.
  [[nodiscard]] Row group_means(Row sums) const {
    for (Eigen::Index first = 0; first < channels; first += group_size) {
      auto total = sums.segment(first * batch, batch);
      for (Eigen::Index c = 1; c < group_size; ++c) total += sums.segment((first + c) * batch, batch);
      total /= static_cast<Scalar>(pixels * group_size);
      for (Eigen::Index c = 1; c < group_size; ++c) sums.segment((first + c) * batch, batch) = total;
    }
    return sums;
  }

  [[nodiscard]] Row for_each_sequence(const Scalar* by_channel) const {
    Row row(channels * batch);
    for (Eigen::Index c = 0; c < channels; ++c) row.segment(c * batch, batch) = by_channel[c];
    return row;
  }

  Eigen::Index pixels, channels, group_size, batch;
  Row mean, inverse_deviation;
};

/// MurmurHash3's finaliser.
std::uint32_t scrambled(std::uint32_t value) {
  value = (value ^ value >> 16U) * 0x85EBCA6BU;
  value = (value ^ value >> 13U) * 0xC2B2AE35U;
  return value ^ value >> 16U;
}

}  // namespace

std::optional<Convolution> Convolution::of(std::span<const std::uint32_t> indices) {
  // No product of the sizes can then overflow.
  constexpr std::uint32_t kLargest = 4096;
  if (indices.size() != 7 || std::ranges::max(indices) > kLargest || std::ranges::min(indices.first(6)) == 0)
    return std::nullopt;
  const Convolution c{indices[0], indices[1], indices[2], indices[3], indices[4], indices[5], indices[6]};
  if (c.padding >= c.kernel || c.kernel > std::min(c.height, c.width) + 2 * c.padding) return std::nullopt;
  return c;
}

std::vector<std::uint32_t> Convolution::indices() const {
  const std::vector sizes{height, width, channels, filters, kernel, stride, padding};
  return {sizes.begin(), sizes.end()};
}

template <typename Scalar>
void Convolution::forward(const LayerData<Scalar>& data) const {
  const std::size_t batch = data.batch;
  const Scalar* biases = data.weights + fan_in() * filters;
  for (std::size_t y = 0; y < out_height(); ++y) {
    for (std::size_t pixel = y * out_width(); pixel < (y + 1) * out_width(); ++pixel) {
      for (std::size_t f = 0; f < filters; ++f) std::fill_n(data.out + (pixel * filters + f) * batch, batch, biases[f]);
    }
    for_each_kernel_row(*this, y, [&](const KernelRow& row) {
      const Scalar* weights = data.weights + row.weight;
      if (batch == 1) {  // with no batch to run along, the vectors run along the filters
        return add_product<Scalar>({filters, row.length, row.pixels}, {data.out + row.pixel * filters, filters},
                                   {weights, filters}, {data.in + row.input, stride * channels});
      }
      for (std::size_t p = 0; p < row.pixels; ++p) {
        add_product<Scalar>({batch, row.length, filters}, {data.out + (row.pixel + p) * filters * batch, batch},
                            {data.in + (row.input + p * stride * channels) * batch, batch}, {weights, 1, filters});
      }
    });
  }
}

template <typename Scalar>
void Convolution::backward(const LayerData<Scalar>& data) const {
  const std::size_t batch = data.batch;
  const std::size_t pixel_size = filters * batch;
  Scalar* bias_gradients = data.weight_gradients + fan_in() * filters;
  std::vector<Scalar> by_sequence(out_width() * pixel_size);
  for (std::size_t y = 0; y < out_height(); ++y) {
    for (std::size_t x = 0; x < out_width(); ++x)
      transpose(data.out_gradients + (y * out_width() + x) * pixel_size, batch, filters, &by_sequence[x * pixel_size]);
    for (std::size_t at = 0; at < by_sequence.size(); at += filters)
      std::transform(bias_gradients, bias_gradients + filters, &by_sequence[at], bias_gradients, std::plus());
    for_each_kernel_row(*this, y, [&](const KernelRow& row) {
      for (std::size_t p = 0; p < row.pixels; ++p) {
        const std::size_t input = (row.input + p * stride * channels) * batch;
        add_product<Scalar>({filters, batch, row.length}, {data.weight_gradients + row.weight, filters},
                            {&by_sequence[(row.pixel + p - y * out_width()) * pixel_size], filters},
                            {data.in + input, batch});
        if (data.in_gradients == nullptr) continue;
        add_product<Scalar>({batch, filters, row.length}, {data.in_gradients + input, batch},
                            {data.out_gradients + (row.pixel + p) * pixel_size, batch},
                            {data.weights + row.weight, filters});
      }
    });
  }
}

std::optional<GroupNorm> GroupNorm::of(std::span<const std::uint32_t> indices, std::size_t width) {
  if (indices.size() != 2 || std::ranges::min(indices) == 0 || width % indices[0] != 0 || indices[0] % indices[1] != 0)
    return std::nullopt;
  return GroupNorm{width / indices[0], indices[0], indices[1]};
}

template <typename Scalar>
void GroupNorm::forward(const LayerData<Scalar>& data) const {
  using Row = typename GroupStatistics<Scalar>::Row;
  const GroupStatistics<Scalar> s(*this, data);
  const Row scale = s.for_each_sequence(data.weights) * s.inverse_deviation;
  const Row shift = s.for_each_sequence(data.weights + channels);
  for (Eigen::Index p = 0; p < s.pixels; ++p)
    s.image(data.out).col(p) = (s.image(data.in).col(p) - s.mean) * scale + shift;
}

// With n the normalised input and g the gradient by n, the gradient by the input is
// (g − mean(g) − n mean(g n)) / deviation, where the means are over the group.
template <typename Scalar>
void GroupNorm::backward(const LayerData<Scalar>& data) const {
  using Row = typename GroupStatistics<Scalar>::Row;
  const GroupStatistics<Scalar> s(*this, data);
  const auto in = s.image(data.in);
  const auto d = s.image(data.out_gradients);
  const Row by_shift = s.summed([&](Eigen::Index p) { return d.col(p); });
  const Row& mean = s.mean;
  const Row by_scale = s.summed([&](Eigen::Index p) { return d.col(p) * (in.col(p) - mean); }) * s.inverse_deviation;
  for (Eigen::Index c = 0; c < s.channels; ++c) {
    data.weight_gradients[c] += by_scale.segment(c * s.batch, s.batch).sum();
    data.weight_gradients[s.channels + c] += by_shift.segment(c * s.batch, s.batch).sum();
  }
  const Row scale = s.for_each_sequence(data.weights);
  const Row direct = scale * s.inverse_deviation;
  const Row through_mean = s.group_means(by_shift * scale) * s.inverse_deviation;
  const Row through_variance = s.group_means(by_scale * scale) * s.inverse_deviation.square();
  for (Eigen::Index p = 0; p < s.pixels; ++p)
    s.image(data.in_gradients).col(p) += d.col(p) * direct - through_mean - (in.col(p) - mean) * through_variance;
}

template <typename Scalar>
void add_with_dropout(std::span<const Scalar> from, std::span<Scalar> to, std::uint32_t percent, std::uint32_t key) {
  const std::uint32_t threshold = UINT32_MAX / 100 * percent;
  const Scalar scale = Scalar(100) / static_cast<Scalar>(100 - percent);
  const std::uint32_t start = scrambled(key);
  with_widest_vectors([=] {
    std::uint32_t counter = start;
    for (std::size_t i = 0; i < from.size(); ++i) to[i] += from[i] * (scrambled(counter++) >= threshold ? scale : 0);
  });
}

template void Convolution::forward(const LayerData<float>&) const;
template void Convolution::forward(const LayerData<double>&) const;
template void Convolution::backward(const LayerData<float>&) const;
template void Convolution::backward(const LayerData<double>&) const;
template void GroupNorm::forward(const LayerData<float>&) const;
template void GroupNorm::forward(const LayerData<double>&) const;
template void GroupNorm::backward(const LayerData<float>&) const;
template void GroupNorm::backward(const LayerData<double>&) const;
template void add_with_dropout(std::span<const float>, std::span<float>, std::uint32_t, std::uint32_t);
template void add_with_dropout(std::span<const double>, std::span<double>, std::uint32_t, std::uint32_t);

}  // namespace lpcheck
