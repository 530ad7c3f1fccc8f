#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace lpcheck {

/// The numbers of a field that holds a whole vector, as Python prints one: `[1, 2]`, `(1, 2)`, NumPy's `[1. 2.]`,
/// `array([1., 2.], dtype=float32)`, `tensor([[1., 2.]])` or `[np.float32(1.0)]`. Nothing for any other field.
std::optional<std::vector<std::string>> vector_elements(std::string_view field);

}  // namespace lpcheck
