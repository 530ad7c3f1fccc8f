#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace lpcheck {

/// Something that lpcheck guessed, dropped or changed, and that could alter a verdict. Nothing passes while one is
/// open. Evidence or the user's word settles it.
struct Assumption {
  enum class Kind : std::uint8_t {
    kStateOrder,   ///< which state feeds which element of the input
    kInputOrder,   ///< the order of a model's several inputs
    kAction,       ///< which output is the action
    kActionScale,  ///< what an output of -1 to 1 stands for
    kThreshold,    ///< where a lone output is cut into two choices
    kClip,         ///< limits that are put on an action
    kMemory,       ///< which outputs are fed back
    kLayer,        ///< which layer a program's neurons are of
    kAxis,         ///< an axis of a model that is taken as 1, or as a batch
    kNoise,        ///< sampling that is taken out of a policy
    kModel,        ///< what a drafted plant says of the robot's model
    kNormaliser,   ///< a normaliser may be missing in front of the policy
    kRange,        ///< a range that is taken from a log
    kDriver,       ///< that the policy drove a log whose actions it does not reproduce
    kTimeAxis,     ///< which axis of a log's arrays is time
    kEpisodes,     ///< where a log's episodes start and end
    kLeftOut,      ///< rows, groups, arrays or columns that were not read
    kHeldValue,    ///< a gap that is filled with an earlier value
    kFilter,       ///< a project's filter, on a log that is not the project's
    kSaturation,   ///< that products of 8-bit integers are summed without saturating
  };

  Kind kind;
  /// The option that settles it, as `--state`.
  std::string flag;
  /// It names the file, says what was assumed and, if it is open, gives the words that settle it.
  std::string message;
  bool settled = false;

  bool operator==(const Assumption&) const = default;
};

/// As `state-order`.
std::string_view name_of(Assumption::Kind kind);
std::optional<Assumption::Kind> assumption_kind(std::string_view name);
/// As `assumed_state_order`: the column of a trace, or the key of a program, that keeps one open.
std::string stored_name(Assumption::Kind kind);
std::optional<Assumption::Kind> stored_kind(std::string_view name);
/// The option that most often settles one of this kind.
std::string_view usual_flag(Assumption::Kind kind);

std::vector<Assumption> open_among(std::span<const Assumption> assumptions);

/// Gathers what is assumed on this thread while it exists. Whoever guesses says so here, where the guess is made or
/// used, and so no command has to pass it on to its verdict. A log also gets all that the logs within it get.
class AssumptionLog {
 public:
  /// What is noted in a log that is kept apart reaches no outer one, for work whose result is only evidence.
  enum class Reach : bool { kOuterLogs, kKeptApart };

  explicit AssumptionLog(Reach reach = Reach::kOuterLogs);
  ~AssumptionLog();
  AssumptionLog(const AssumptionLog&) = delete;
  AssumptionLog& operator=(const AssumptionLog&) = delete;

  /// One that is already there is not added again. TBB's threads have no log, so call it from the job's own thread.
  static void note(const Assumption& assumption);
  static void note(std::span<const Assumption> assumptions);

  /// Those of this thread's innermost log, if it has one.
  [[nodiscard]] static std::span<const Assumption> so_far();
  [[nodiscard]] static bool any_open() { return !open_among(so_far()).empty(); }

  [[nodiscard]] const std::vector<Assumption>& all() const { return assumptions_; }

 private:
  std::vector<Assumption> assumptions_;
  AssumptionLog* outer_;
  Reach reach_;
};

}  // namespace lpcheck
