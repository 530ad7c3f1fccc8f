#pragma once

#include <array>
#include <string_view>

#include "lib/policy/cells.hpp"
#include "lib/policy/policy.hpp"

namespace lpcheck {

inline constexpr std::array<std::string_view, 6> kArchitectures{"fc", "gru", "lstm", "odernn", "cfc", "ncp"};
/// The weights that shift and scale the observation. Training sets them from statistics, not by gradients.
inline constexpr std::string_view kInputMean = "normaliser.mean";
inline constexpr std::string_view kInputScale = "normaliser.scale";

/// An untrained policy of one of the six architectures.
Policy make_policy(std::string_view architecture, std::size_t inputs, std::size_t outputs, const NetworkSizes& sizes,
                   Random& random, SynapseForm form = SynapseForm::kSpelledOut);

/// The same behind the paper's convolutional network, for an RGB image.
Policy make_camera_policy(std::string_view architecture, std::size_t height, std::size_t width, std::size_t outputs,
                          const NetworkSizes& sizes, Random& random);

/// Two tanh layers and one output, which is the graph's last node.
Graph make_critic(std::size_t inputs, std::size_t width, Random& random);

}  // namespace lpcheck
