#pragma once

#include <cstddef>

/// Bounds on input, far above real use, that keep a damaged file from exhausting the stack, memory or time.
/// docs/traces.md lists them for users.
namespace lpcheck::limits {

inline constexpr std::size_t kFormulaDepth = 200;
inline constexpr std::size_t kDigits = 2000;
inline constexpr int kExponent = 1000;
inline constexpr std::size_t kLineBytes = std::size_t{16} << 20;
inline constexpr std::size_t kColumns = 65536;
inline constexpr std::size_t kNeurons = 16384;
inline constexpr std::size_t kProgramBytes = std::size_t{256} << 20;
inline constexpr std::size_t kTreeDepth = 64;
inline constexpr std::size_t kImportedTreeDepth = 500;
inline constexpr std::size_t kNetworkBytes = std::size_t{1} << 30;
inline constexpr std::size_t kTensorElements = std::size_t{1} << 24;
inline constexpr std::size_t kArrayBytes = std::size_t{8} << 30;

}  // namespace lpcheck::limits
