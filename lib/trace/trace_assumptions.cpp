// What a verdict on a trace rests on, besides its steps.
#include <algorithm>
#include <cmath>

#include "lib/support/error.hpp"
#include "lib/support/text.hpp"
#include "lib/trace/trace.hpp"

namespace lpcheck {

void note_dropped_steps(const ScanSummary& scan, const std::string& trace_name, std::optional<double> allowed_share) {
  // A few lost samples are usual. More may be a failed sensor, or the very steps at which things went wrong.
  constexpr double kUsualDroppedShare = 0.1;
  const double share = scan.dropped_share();
  if (share <= std::min(allowed_share.value_or(1), kUsualDroppedShare)) return;
  const bool is_allowed = share <= allowed_share.value_or(0);
  const std::string flag(usual_flag(Assumption::Kind::kLeftOut));
  std::string message = fmt::format("{}: {} of {} were left out for a missing value", trace_name,
                                    with_commas(scan.dropped_steps), counted(scan.dropped_steps + scan.steps, "row"));
  if (!is_allowed) {
    double enough = std::round(share * 100) / 100;
    if (enough < share) enough = (std::round(share * 100) + 1) / 100;
    message += fmt::format("; if the rest are enough to judge by, give {} {}", flag, enough);
  }
  AssumptionLog::note({Assumption::Kind::kLeftOut, flag, message, is_allowed});
}

std::vector<Assumption> Trace::assumptions() const {
  std::vector<Assumption> all;
  for (const auto& table : tables_) {
    std::ranges::move(table->assumptions(), std::back_inserter(all));
    for (const std::string& column : table->columns()) {
      const std::optional<Assumption::Kind> kind = stored_kind(column);
      // A job that reads its own recording has said this already.
      if (!kind || std::ranges::count(open_among(AssumptionLog::so_far()), *kind, &Assumption::kind) > 0) continue;
      all.push_back({*kind, std::string(usual_flag(*kind)),
                     fmt::format("{}: its column {} shows that it was recorded while an assumption ({}) was open; "
                                 "record it again with {}",
                                 table->name(), column, name_of(*kind), usual_flag(*kind))});
    }
  }
  return all;
}

void Trace::note_assumptions(const std::vector<std::string>& columns) const {
  AssumptionLog::note(assumptions());
  if (drop_missing_ || std::ranges::any_of(tables_, &Table::holds_values))
    scan({columns}, [](const Batch& /*batch*/) { return std::function<void()>(); });
}

std::optional<Trace> Trace::last_observations() const {
  Trace last = *this;
  std::ranges::transform(tables_, last.tables_.begin(), &Table::last_observations);
  std::erase(last.tables_, nullptr);
  if (last.tables_.empty()) return std::nullopt;
  last.may_be_empty_ = true;
  // A filter that cannot be evaluated must hide nothing.
  for (const std::string& column : filter_ ? variables(*filter_) : std::vector<std::string>()) {
    const auto lacks_it = [&](const auto& table) { return table->positions_of(column).empty(); };
    if (std::ranges::any_of(last.tables_, lacks_it)) last.filter_.reset();
  }
  return last;
}

}  // namespace lpcheck
