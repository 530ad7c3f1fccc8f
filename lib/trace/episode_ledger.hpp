#pragma once

#include <cstdint>
#include <limits>
#include <optional>
#include <span>
#include <string>
#include <unordered_map>
#include <vector>

namespace lpcheck {

/// The name under which a label is known: `3.0` and `3.000e+00` are `3`, as tools that hold every column as floats
/// write it. Any other text is itself, so `1.1`, `1.10`, `01` and long ids all differ. A NaN gives "".
std::string episode_name(const std::string& label);

/// The episodes of one table, with the evidence on whether each is whole. A sum of rewards is a return only if no step
/// is missing or counted twice. Rows may come in any order, and memory does not grow with their number.
class EpisodeLedger {
 public:
  /// The number of the episode, in order of first appearance. `name` is episode_name() of the label.
  std::size_t find_or_add(const std::string& name, const std::string& label);
  /// Adds rows to the episode, by their finite values in the `step` column or, if there is none, by their number.
  void add_steps(std::size_t episode, std::span<const double> steps);
  void add_rows(std::size_t episode, std::size_t count) { episodes_[episode].rows += count; }
  [[nodiscard]] std::size_t size() const { return episodes_.size(); }

  /// Why some episode is not, or may not be, exactly one whole episode; nothing if there is no sign of that.
  [[nodiscard]] std::optional<std::string> fault() const;
  /// Whether there are several episodes, of one step each.
  [[nodiscard]] bool has_only_single_steps() const;
  /// A warning, if the episodes have one length but for the last, which is shorter.
  [[nodiscard]] std::optional<std::string> short_last_episode() const;

 private:
  static constexpr double kInfinity = std::numeric_limits<double>::infinity();

  struct Entry {
    std::string label;  ///< as first written
    std::uint64_t rows = 0;
    double first = kInfinity;
    double last = -kInfinity;
    /// An order-independent checksum of the step numbers. It reveals a repeated step that makes up for a missing one.
    std::uint64_t checksum = 0;
    /// Steps that are not whole numbers are times, and only their spacing can be judged.
    bool timed = false;
    double latest = 0;
    double least_stride = kInfinity;
    double greatest_stride = -kInfinity;

    [[nodiscard]] std::optional<std::string> fault() const;
  };

  [[nodiscard]] std::optional<std::string> label_fault() const;
  [[nodiscard]] std::optional<std::string> late_start() const;

  std::unordered_map<std::string, std::size_t> number_of_;
  std::vector<Entry> episodes_;
  std::optional<std::string> two_spellings_;
  bool has_steps_ = false;
};

}  // namespace lpcheck
