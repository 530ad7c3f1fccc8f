#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>
#include <vector>

/// The operators on images. An image's elements go row by row, then pixel by pixel, then channel by channel, and as
/// everywhere in a Tape each element holds one value for each sequence of the batch.
namespace lpcheck {

/// One layer's share of a tape. Going backward, the gradients are added to.
template <typename Scalar>
struct LayerData {
  std::size_t batch;
  const Scalar* in;
  const Scalar* weights;
  Scalar* out;
  Scalar* in_gradients = nullptr;
  Scalar* weight_gradients = nullptr;
  const Scalar* out_gradients = nullptr;
};

/// A square kernel over an image that is padded with zeros. The weights go by the kernel's row, its column, the
/// channel and the filter; a bias for each filter follows.
struct Convolution {
  std::size_t height, width, channels, filters, kernel, stride, padding;

  /// Nothing unless the indices of a node describe one.
  static std::optional<Convolution> of(std::span<const std::uint32_t> indices);
  [[nodiscard]] std::vector<std::uint32_t> indices() const;

  [[nodiscard]] std::size_t out_height() const { return (height + 2 * padding - kernel) / stride + 1; }
  [[nodiscard]] std::size_t out_width() const { return (width + 2 * padding - kernel) / stride + 1; }
  [[nodiscard]] std::size_t inputs() const { return height * width * channels; }
  [[nodiscard]] std::size_t outputs() const { return out_height() * out_width() * filters; }
  [[nodiscard]] std::size_t fan_in() const { return kernel * kernel * channels; }

  template <typename Scalar>
  void forward(const LayerData<Scalar>& data) const;
  /// Leaves out the input's gradients if they have no place.
  template <typename Scalar>
  void backward(const LayerData<Scalar>& data) const;
};

/// Brings each group of neighbouring channels to mean 0 and variance 1 over one image, then scales and shifts each
/// channel (Wu and He, 2018).
struct GroupNorm {
  std::size_t pixels, channels, groups;

  /// Nothing unless the indices and width of a node describe one.
  static std::optional<GroupNorm> of(std::span<const std::uint32_t> indices, std::size_t width);

  template <typename Scalar>
  void forward(const LayerData<Scalar>& data) const;
  template <typename Scalar>
  void backward(const LayerData<Scalar>& data) const;
};

/// Adds `from` to `to`, leaving out a share of the elements that the key picks and scaling up the rest to match.
template <typename Scalar>
void add_with_dropout(std::span<const Scalar> from, std::span<Scalar> to, std::uint32_t percent, std::uint32_t key);

}  // namespace lpcheck
