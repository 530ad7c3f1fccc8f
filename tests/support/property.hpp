#pragma once

#include <functional>
#include <initializer_list>

/// Seeded property tests: RapidCheck draws and shrinks, and the body asserts with GoogleTest's usual macros.
namespace lpcheck::test {

void for_all(int cases, const std::function<void()>& body);

/// Inside for_all: an integer from `low` to `high`, both included.
int pick(int low, int high);
inline bool chance(int percent) { return pick(0, 99) >= 100 - percent; }
template <typename T>
T one_of(std::initializer_list<T> choices) {
  return choices.begin()[pick(0, static_cast<int>(choices.size()) - 1)];
}

}  // namespace lpcheck::test
