#include "lib/bounds/kernels.hpp"

#include "lib/support/simd_targets.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "lib/bounds/kernels.cpp"
#include <hwy/foreach_target.h>  // NOLINT(bugprone-suspicious-include)
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace lpcheck::kernels::HWY_NAMESPACE {  // NOLINT(readability-identifier-naming)

namespace hn = hwy::HWY_NAMESPACE;
constexpr hn::CappedTag<double, kLaneBlock> kTag;
constexpr std::size_t kWidth = hn::MaxLanes(kTag);
using Vector = hn::Vec<decltype(kTag)>;
using Mask = hn::Mask<decltype(kTag)>;

HWY_INLINE Vector either(Mask use_first, double first, double second) {
  return hn::IfThenElse(use_first, hn::Set(kTag, first), hn::Set(kTag, second));
}

HWY_INLINE void put(Vector values, double* place, bool accumulate) {
  hn::StoreU(accumulate ? hn::Add(values, hn::LoadU(kTag, place)) : values, kTag, place);
}

void replace(std::span<const Replacement> replacements, std::size_t lanes, double* offsets, double* scales) {
  for (std::size_t lane = 0; lane < lanes; lane += kWidth) {
    Vector offset_sum = hn::LoadU(kTag, offsets + lane);
    Vector scale_sum = hn::LoadU(kTag, scales + lane);
    for (const Replacement& step : replacements) {
      const ValueBounds& bounds = *step.bounds;
      const Vector coefficient = hn::LoadU(kTag, step.coefficients + lane);
      const Mask up = hn::Gt(coefficient, hn::Zero(kTag));
      const bool adjusted = step.adjustments != nullptr;
      const Vector share = adjusted ? hn::LoadU(kTag, step.adjustments + lane) : hn::Zero(kTag);
      Vector offset = either(up, bounds.upper.offset, bounds.lower.offset);
      if (adjusted)
        offset = hn::MulAdd(share, either(up, bounds.upper_adjustment.offset, bounds.lower_adjustment.offset), offset);
      offset_sum = hn::MulAdd(coefficient, offset, offset_sum);
      scale_sum = hn::MulAdd(hn::Abs(coefficient), hn::Set(kTag, bounds.magnitude), scale_sum);
      for (std::size_t k = 0; k < bounds.operand_count; ++k) {
        Vector slope = either(up, bounds.upper.slopes[k], bounds.lower.slopes[k]);
        if (adjusted) {
          const Vector change = either(up, bounds.upper_adjustment.slopes[k], bounds.lower_adjustment.slopes[k]);
          slope = hn::MulAdd(share, change, slope);
        }
        put(hn::Mul(coefficient, slope), step.operands[k] + lane, step.accumulate[k]);
      }
    }
    hn::StoreU(offset_sum, kTag, offsets + lane);
    hn::StoreU(scale_sum, kTag, scales + lane);
  }
}

HWY_INLINE Vector value_of(const Descent& descent, const LinearBound& lower, const LinearBound& upper, Mask up,
                           std::size_t lane) {
  Vector value = either(up, upper.offset, lower.offset);
  for (std::size_t k = 0; k < descent.bounds->operand_count; ++k)
    value =
        hn::MulAdd(either(up, upper.slopes[k], lower.slopes[k]), hn::LoadU(kTag, descent.operands[k] + lane), value);
  return value;
}

void descend(std::span<const Descent> descents, double step) {
  const Vector zero = hn::Zero(kTag);
  for (const Descent& descent : descents) {
    const ValueBounds& bounds = *descent.bounds;
    for (std::size_t lane = 0; lane < kLaneBlock; lane += kWidth) {
      const Vector coefficient = hn::LoadU(kTag, descent.coefficients + lane);
      const Mask up = hn::Gt(coefficient, zero);
      Vector value = value_of(descent, bounds.lower, bounds.upper, up, lane);
      if (bounds.adjustable) {
        const Vector change = value_of(descent, bounds.lower_adjustment, bounds.upper_adjustment, up, lane);
        const Vector share = hn::LoadU(kTag, descent.adjustments + lane);
        value = hn::MulAdd(share, change, value);
        const Vector derivative = hn::Mul(coefficient, change);
        const Vector move =
            hn::Sub(either(hn::Lt(derivative, zero), step, 0), either(hn::Gt(derivative, zero), step, 0));
        hn::StoreU(hn::Min(hn::Max(hn::Add(share, move), zero), hn::Set(kTag, 1)), kTag, descent.adjustments + lane);
      }
      hn::StoreU(value, kTag, descent.value + lane);
    }
  }
}

/// The sums of six targets stay in registers while the sources stream past. With fewer targets left, the last is
/// computed several times and stored once.
template <std::size_t kVectors>
HWY_INLINE void multiply_lanes(std::span<const Source> sources, std::span<const Target> targets, std::size_t lane) {
  constexpr std::size_t kTile = 6;
  for (std::size_t first = 0; first < targets.size(); first += kTile) {
    std::array<const double*, kTile> weights{};
    for (std::size_t t = 0; t < kTile; ++t) weights[t] = targets[std::min(first + t, targets.size() - 1)].weights;
    Vector sums[kTile * kVectors];  // NOLINT(modernize-avoid-c-arrays)
#pragma GCC unroll 24
    for (std::size_t i = 0; i < kTile * kVectors; ++i) sums[i] = hn::Zero(kTag);
    for (const Source& source : sources) {
#pragma GCC unroll 24
      for (std::size_t i = 0; i < kTile * kVectors; ++i) {
        sums[i] = hn::MulAdd(hn::Set(kTag, weights[i / kVectors][source.weight]),
                             hn::LoadU(kTag, source.row + lane + i % kVectors * kWidth), sums[i]);
      }
    }
#pragma GCC unroll 24
    for (std::size_t i = 0; i < kTile * kVectors; ++i) {
      if (first + i / kVectors >= targets.size()) continue;
      const Target& target = targets[first + i / kVectors];
      put(sums[i], target.row + lane + i % kVectors * kWidth, target.accumulate);
    }
  }
}

void multiply(std::span<const Source> sources, std::span<const Target> targets, std::size_t lanes) {
  std::size_t lane = 0;
  // Only the widest vectors come with 32 registers.
  if constexpr (kWidth == kLaneBlock) {
    for (; lane + 4 * kWidth <= lanes; lane += 4 * kWidth) multiply_lanes<4>(sources, targets, lane);
    for (; lane + 3 * kWidth <= lanes; lane += 3 * kWidth) multiply_lanes<3>(sources, targets, lane);
  }
  for (; lane + 2 * kWidth <= lanes; lane += 2 * kWidth) multiply_lanes<2>(sources, targets, lane);
  if (lane < lanes) multiply_lanes<1>(sources, targets, lane);
}

template <std::size_t kVectors>
HWY_INLINE void weigh_outputs(std::span<const IntervalTerm> terms, std::size_t first, IntervalSums sums) {
  // NOLINTBEGIN(modernize-avoid-c-arrays)
  Vector middles[kVectors];
  Vector radii[kVectors];
  Vector sizes[kVectors];
  // NOLINTEND(modernize-avoid-c-arrays)
  for (std::size_t v = 0; v < kVectors; ++v) middles[v] = radii[v] = sizes[v] = hn::Zero(kTag);
  for (const IntervalTerm& term : terms) {
    const Vector middle = hn::Set(kTag, term.middle);
#pragma GCC unroll 4
    for (std::size_t v = 0; v < kVectors; ++v) {
      const Vector weight = hn::LoadU(kTag, term.weights + first + v * kWidth);
      middles[v] = hn::MulAdd(weight, middle, middles[v]);
      radii[v] = hn::MulAdd(hn::Abs(weight), hn::Set(kTag, term.radius), radii[v]);
      sizes[v] = hn::MulAdd(hn::Abs(weight), hn::Abs(middle), sizes[v]);
    }
  }
#pragma GCC unroll 4
  for (std::size_t v = 0; v < kVectors; ++v) {
    hn::StoreU(middles[v], kTag, sums.middles + first + v * kWidth);
    hn::StoreU(radii[v], kTag, sums.radii + first + v * kWidth);
    hn::StoreU(sizes[v], kTag, sums.sizes + first + v * kWidth);
  }
}

void weigh(std::span<const IntervalTerm> terms, std::size_t count, IntervalSums sums) {
  std::size_t first = 0;
  for (; first + 3 * kWidth <= count; first += 3 * kWidth) weigh_outputs<3>(terms, first, sums);
  for (; first < count; first += kWidth) weigh_outputs<1>(terms, first, sums);
}

}  // namespace lpcheck::kernels::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace lpcheck::kernels {

HWY_EXPORT(replace);
HWY_EXPORT(descend);
HWY_EXPORT(multiply);
HWY_EXPORT(weigh);

void replace(std::span<const Replacement> replacements, std::size_t lanes, double* offsets, double* scales) {
  HWY_DYNAMIC_DISPATCH(replace)(replacements, lanes, offsets, scales);
}

void descend(std::span<const Descent> descents, double step) { HWY_DYNAMIC_DISPATCH(descend)(descents, step); }

void multiply(std::span<const Source> sources, std::span<const Target> targets, std::size_t lanes) {
  HWY_DYNAMIC_DISPATCH(multiply)(sources, targets, lanes);
}

void weigh(std::span<const IntervalTerm> terms, std::size_t count, IntervalSums sums) {
  HWY_DYNAMIC_DISPATCH(weigh)(terms, count, sums);
}

}  // namespace lpcheck::kernels
#endif
