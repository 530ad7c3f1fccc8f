#include "lib/train/augmentation.hpp"

#include <algorithm>

#include "lib/env/image.hpp"

namespace lpcheck {
namespace {

/// The luma of ITU-R BT.601.
double grey_of(const double* pixel) { return 0.299 * pixel[0] + 0.587 * pixel[1] + 0.114 * pixel[2]; }

double stretched(double value, double centre, double factor) {
  return std::min(std::max(centre + (value - centre) * factor, 0.0), 1.0);
}

}  // namespace

Augmentation::Augmentation(double gamma, double brightness, double contrast, double saturation)
    : contrast_(contrast), saturation_(saturation) {
  for (std::size_t level = 0; level < exposed_.size(); ++level)
    exposed_[level] = stretched(std::pow(static_cast<double>(level) / 255, gamma), 0, brightness);
}

Augmentation Augmentation::draw(Random& random) {
  return {random.uniform(0.5, 1.5), random.uniform(0.5, 1.5), random.uniform(0.7, 1.3), random.uniform(0.5, 1.5)};
}

void Augmentation::apply(std::span<double> image) const {
  for (double& value : image) value = exposed_[pixel_level(value)];
  double total = 0;
  for (std::size_t at = 0; at < image.size(); at += 3) total += grey_of(&image[at]);
  const double mean = 3 * total / static_cast<double>(image.size());
  for (double& value : image) value = stretched(value, mean, contrast_);
  for (std::size_t at = 0; at < image.size(); at += 3) {
    const double grey = grey_of(&image[at]);
    for (double& value : image.subspan(at, 3)) value = 2 * stretched(value, grey, saturation_) - 1;
  }
}

}  // namespace lpcheck
