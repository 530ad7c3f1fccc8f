#pragma once

#include <optional>
#include <string>

#include "frontends/formats/onnx/lowering.hpp"

namespace lpcheck {

/// The weights of the first product of 8-bit integers that a common runtime gets wrong, if there is one. On x86 without
/// VNNI, ONNX Runtime multiplies by int8 weights with VPMADDUBSW, which clamps each sum of two products to 16 bits. It
/// does so too for a product between DequantizeLinear nodes, which it fuses.
std::optional<std::string> saturating_weights(const OnnxWiring& wiring, const OnnxLowering& lowered);

}  // namespace lpcheck
