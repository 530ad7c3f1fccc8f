#include <gtest/gtest.h>

#include <atomic>
#include <chrono>
#include <thread>

#include "lib/support/error.hpp"
#include "lib/support/parallel.hpp"
#include "lib/trace/trace.hpp"

namespace lpcheck {
namespace {

/// Repeats some work in one task while its neighbour fails, and counts the times that it came back with parts left out.
int unfinished_beside_a_failure(const std::function<bool()>& finishes) {
  constexpr int kMostRepeats = 20;
  int unfinished = 0;
  const auto task = [&](std::size_t i) {
    if (i == 1) {
      std::this_thread::sleep_for(std::chrono::milliseconds(10));
      refuse("the neighbour fails");
    }
    for (int repeat = 0; repeat < kMostRepeats; ++repeat) run_isolated([&] { unfinished += finishes() ? 0 : 1; });
  };
  EXPECT_THROW(parallel_for(2, task), InputError);
  return unfinished;
}

TEST(BesideAFailure, ALoopIsWholeOrThrows) {
  const auto loop = [] {
    std::atomic<std::size_t> calls = 0;
    parallel_for(20, [&](std::size_t /*i*/) {
      std::this_thread::sleep_for(std::chrono::milliseconds(1));
      ++calls;
    });
    return calls == 20;
  };
  EXPECT_EQ(unfinished_beside_a_failure(loop), 0);
}

TEST(BesideAFailure, AScanIsWholeOrThrows) {
  constexpr std::size_t kRows = 20 * kSliceRows;
  const Trace trace({std::make_shared<MemoryTable>("table", std::vector<std::string>{"x"},
                                                   std::vector(1, std::vector<double>(kRows)))},
                    false);
  const auto scan = [&] {
    std::size_t rows = 0;
    trace.scan({{"x"}}, [&](const Batch& batch) {
      std::this_thread::sleep_for(std::chrono::milliseconds(1));
      return [&] { rows += batch.rows; };
    });
    return rows == kRows;
  };
  EXPECT_EQ(unfinished_beside_a_failure(scan), 0);
}

}  // namespace
}  // namespace lpcheck
