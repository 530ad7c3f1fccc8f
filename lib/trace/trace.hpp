#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "lib/logic/formula.hpp"
#include "lib/trace/table.hpp"

namespace lpcheck {

inline const std::string kEpisodeColumn = "episode";
inline const std::string kStepColumn = "step";
inline const std::string kRewardColumn = "reward";
/// Whether the column is `episode`, `step` or `reward`, in any letter case.
bool is_bookkeeping_column(const std::string& column);

/// Neighbouring steps of one episode. Episodes are numbered in order of first appearance.
struct EpisodeRun {
  std::size_t begin = 0;
  std::size_t end = 0;
  std::size_t episode = 0;
};

/// Consecutive steps that passed the filter. Every value is finite.
struct Batch {
  std::size_t rows = 0;
  std::vector<std::vector<double>> columns;     ///< in the order requested
  std::vector<EpisodeRun> runs;                 ///< empty without an episode column
  std::vector<std::string> labels;              ///< the episode label of each run
  std::vector<std::vector<std::string>> texts;  ///< each row's fields as written, on request
  std::uint64_t first_step = 0;                 ///< the number of steps in earlier batches

  const Table* table = nullptr;
  std::uint64_t first_place = 0;
  std::vector<std::uint32_t> places;

  /// As `trace.csv:12`.
  [[nodiscard]] std::string where(std::size_t row) const { return table->where(first_place + places[row]); }
};

struct Episode {
  std::string label;  ///< with several files, `FILE:LABEL`
  /// The sum of the rewards of all its steps, whatever the filter. NaN if one was missing or none were read,
  /// or if the episode is known to be partial.
  double total_reward = 0;
};

struct ScanSummary {
  std::uint64_t steps = 0;
  /// Rows left out because they lack a needed value, empty rows included.
  std::uint64_t dropped_rows = 0;
  /// The dropped rows that the filter does not rule out, and which would otherwise have been steps.
  std::uint64_t dropped_steps = 0;
  /// Rows in which every field is empty. Spreadsheets write them, so they are dropped even without being asked.
  std::uint64_t empty_rows = 0;
  std::string first_empty_row;  ///< as `trace.csv:12`
  std::vector<Episode> episodes;
  /// Why the episodes' returns are not defined; empty if they are.
  std::string no_returns;
  /// What the readers guessed, and what else a reader of the result should know about the rows.
  std::vector<std::string> notes;
  /// What the rows showed that had to be assumed. The scan has noted it.
  std::vector<Assumption> assumptions;
  /// What only the returns rest on. Whoever judges a return must note it.
  std::vector<Assumption> return_assumptions;

  /// The share of the steps that were lost to missing values.
  [[nodiscard]] double dropped_share() const {
    return dropped_steps == 0 ? 0 : static_cast<double>(dropped_steps) / static_cast<double>(dropped_steps + steps);
  }
};

/// What the user has said of a trace, which a scan would otherwise have to assume.
struct TraceAssurances {
  enum class LastEpisode : std::uint8_t { kUnknown, kWhole, kCut };

  /// The share of the steps that may be dropped.
  std::optional<double> dropped_share;
  LastEpisode last_episode = LastEpisode::kUnknown;
  /// The columns that mark the episodes were named.
  bool names_episodes = false;
};

/// Notes an assumption if the scan dropped more steps than a verdict may overlook unasked, or than are allowed.
void note_dropped_steps(const ScanSummary& scan, const std::string& trace_name, std::optional<double> allowed_share);

struct ScanRequest {
  std::vector<std::string> columns;
  bool returns = false;
  /// Finish each batch before waiting for the next, for a pipe that is still being written.
  bool live = false;
  /// Also gives the text of these columns, by their positions in the first table.
  std::vector<std::size_t> texts;
  /// Otherwise it is an error if no step is left.
  bool may_be_empty = false;
};

/// Steps of a policy, from one table or several, matched by column name.
class Trace {
 public:
  /// Called on batches in parallel. The functions that it returns are called one at a time, in batch order.
  using Visitor = std::function<std::function<void()>(Batch& batch)>;

  /// With `drop_missing`, a row that lacks a needed value is counted and left out instead of being an error.
  explicit Trace(std::vector<std::shared_ptr<Table>> tables, bool drop_missing = false,
                 TraceAssurances assurances = {});

  /// Keeps only the steps that satisfy a formula over the columns.
  void set_filter(Formula filter) { filter_ = std::move(filter); }

  /// A table's position in a sharded trace, whose other tables are read by other processes.
  struct Part {
    std::string whole_name;
    bool one_of_several = false;
    std::uint64_t first_step = 0;
  };
  /// Makes scans read only the last table, as that shard, which may have no steps. The other tables supply only
  /// their column names.
  void read_last_table_as(Part part) { part_ = std::move(part); }

  [[nodiscard]] const std::vector<std::shared_ptr<Table>>& tables() const { return tables_; }
  [[nodiscard]] std::string name() const;
  [[nodiscard]] bool drops_missing() const { return drop_missing_; }
  /// For a pass that only gathers evidence, so that what it drops alters no verdict.
  [[nodiscard]] Trace dropping_missing() const {
    Trace lenient = *this;
    lenient.drop_missing_ = true;
    lenient.judges_dropped_steps_ = false;
    return lenient;
  }
  /// What the readers assumed before any row was read, and what was still open when a file was recorded.
  [[nodiscard]] std::vector<Assumption> assumptions() const;
  /// Notes all that a scan of these columns would. It reads the rows only if they could add something.
  void note_assumptions(const std::vector<std::string>& columns) const;
  /// Those of the tables that have any, under the same filter. There may be none that pass it.
  [[nodiscard]] std::optional<Trace> last_observations() const;
  /// The column names of the first table.
  [[nodiscard]] const std::vector<std::string>& columns() const { return tables_.front()->columns(); }
  [[nodiscard]] std::vector<std::size_t> all_positions() const;
  /// Whether every table has the column. Letter case may differ.
  [[nodiscard]] bool has(const std::string& column) const;
  [[nodiscard]] bool has_all(std::span<const std::string> columns) const;
  /// Throws the InputError that a scan would, if a column is missing or ambiguous.
  void require(std::span<const std::string> columns) const;
  /// The columns that comma-separated names or globs pick, each once. A glob passes over `episode`, `step`
  /// and `reward` unless it matches nothing else. `option` names the list in errors.
  [[nodiscard]] std::vector<std::string> match(const std::string& patterns, std::string_view option) const;

  /// One pass over all steps, in memory that does not grow with their number. A trace without steps is an error.
  /// It notes what was assumed in this thread's AssumptionLog.
  ScanSummary scan(const ScanRequest& request, const Visitor& visit) const;

 private:
  std::vector<std::shared_ptr<Table>> tables_;
  bool drop_missing_;
  TraceAssurances assurances_;
  bool judges_dropped_steps_ = true;
  bool may_be_empty_ = false;
  std::optional<Formula> filter_;
  std::optional<Part> part_;
};

/// The positions of columns in a table. An exact name wins; otherwise letter case may differ, if unambiguous.
std::vector<std::size_t> locate_columns(const Table& table, std::span<const std::string> names);

}  // namespace lpcheck
