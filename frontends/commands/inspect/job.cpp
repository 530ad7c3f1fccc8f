#include <algorithm>
#include <filesystem>
#include <set>

#include "frontends/commands/declaration/project.hpp"
#include "frontends/commands/declaration/shared_options.hpp"
#include "frontends/commands/inspect/inspect.hpp"
#include "frontends/formats/traces/python/python_table.hpp"
#include "frontends/formats/trees/tree_import.hpp"
#include "frontends/io/decoding.hpp"
#include "frontends/report/json_values.hpp"
#include "grammar/binary.hpp"
#include "lib/support/error.hpp"

namespace lpcheck {
namespace {

enum class FileKind : std::uint8_t { kLog, kPolicy, kTrees, kSpecification };

/// Whether the first line that is no comment starts as a statement does, and not as a header.
bool starts_with_statement(std::string_view text) {
  static const std::set<std::string> kKeywords{"format", "state", "neuron", "require", "observe", "meta", "assume"};
  for (const std::string_view line : split_lines(text)) {
    if (trim(line).empty() || trim(line).starts_with('#')) continue;
    const bool has_block_or_requirement = text.find_first_of("{:") != std::string_view::npos;
    return has_block_or_requirement && kKeywords.contains(split(trim(line), ' ').front());
  }
  return false;
}

FileKind kind_of_file(const std::string& path) {
  constexpr std::size_t kBytesJudged = std::size_t{1} << 16U;
  // A pipe cannot be looked at and then read.
  if (std::error_code ignored; !std::filesystem::is_regular_file(path, ignored)) return FileKind::kLog;
  InputFile file(path);
  if (is_own_policy_file(file)) return FileKind::kPolicy;
  if (is_policy_file(file)) return is_tree_model(file) ? FileKind::kTrees : FileKind::kPolicy;
  const std::string start = file.peek(32);
  if (is_encoded_program(start) || is_program_path(path) || has_extension(path, ".vnnlib"))
    return FileKind::kSpecification;
  if (python_format_of_file(start) != nullptr || start.starts_with("PK") || start.starts_with("\x93NUM"))
    return FileKind::kLog;
  std::string text;
  read_up_to(as_text(file.bytes(), file.name()), text, kBytesJudged);
  if (is_tree_text(text)) return FileKind::kTrees;
  return is_vnnlib(text) || starts_with_statement(text) ? FileKind::kSpecification : FileKind::kLog;
}

class InspectJob : public Job {
 public:
  InspectJob() : Job({"inspect", "Say what is in a policy, a log or a program, and what to run next", "policy.onnx"}) {
    Option& file = add_trace(options(), log_, "").positional();
    file.name = "file";
    file.type = Option::Type::kAnyFile;
    file.set = [this, add_to_log = file.set](const Argument& value) {
      if (std::holds_alternative<std::string>(value) || std::holds_alternative<TraceSource>(value))
        return add_to_log(value);
      held_ = value;
    };
    file.placeholder = "FILE";
    file.help = "A policy, a log, a program, requirements or trees; several files or a glob are one log";
    options().all().remove_if([](const Option& option) { return option.name == "where"; });
    policy_.declare_binding(options());
    options().flag("verbose", verbose_, "List every column, however many there are");
  }

 private:
  JobResult run(const Console& /*console*/) override {
    const auto found = std::make_shared<Inspection>(inspect());
    const auto text = [](const Inspection& all) {
      return fmt::format("{}\nNext\n  {}\n", all.text, indented(all.next));
    };
    const auto json = [](const Inspection& all) {
      Json body{{"kind", all.kind}};
      body.update(all.json);
      body["next"] = all.next;
      return body;
    };
    JobResult result = described(found, text, json);
    result.warnings = found->warnings;
    return result;
  }

  static std::string indented(std::vector<std::string> lines) {
    for (std::string& line : lines) line = printable(line);
    return join(lines, "\n  ");
  }

  [[nodiscard]] Inspection inspect() const {
    if (const auto* program = std::get_if<ProgramFile>(&held_)) return inspect_program(*program, "PROGRAM");
    if (std::holds_alternative<NetworkRequest>(held_))
      return inspect_policy(policy_.request_for(held_).policy, "POLICY");
    const std::vector<std::string>& paths = log_.files.paths;
    std::vector<std::string> words;
    std::ranges::transform(paths, std::back_inserter(words), shell_word);
    constexpr std::size_t kMostFilesSpelt = 4;
    const std::string argument = words.empty() || words.size() > kMostFilesSpelt ? "LOG" : join(words, " ");
    const FileKind kind = paths.empty() ? FileKind::kLog : kind_of_file(paths.front());
    if (kind == FileKind::kLog) return inspect_log(log_, argument + reading_flags(), verbose_);
    if (paths.size() > 1) refuse("{} is no log, so it must be inspected by itself", printable(paths.front()));
    if (kind == FileKind::kPolicy) return inspect_policy(policy_.request_for(Argument(paths.front())).policy, argument);
    if (kind == FileKind::kTrees) return inspect_trees(paths.front(), argument);
    const Specification specification = load_specification(paths.front());
    const auto* program = std::get_if<ProgramFile>(&specification);
    return program != nullptr ? inspect_program(*program, argument)
                              : inspect_property(std::get<VnnLibFile>(specification), argument);
  }

  /// The next command must read the log in the same way.
  [[nodiscard]] std::string reading_flags() const {
    std::string flags;
    for (const Option& option : options().all()) {
      if (!option.is_given || option.group != Option::Group::kReading) continue;
      flags += ' ' + option.flag() + (option.type == Option::Type::kFlag ? "" : ' ' + shell_word(option.texts.front()));
    }
    return flags;
  }

  TraceSource log_;
  /// A program or a policy that a caller of the library gave in place of a file.
  Argument held_;
  PolicyOption policy_;
  bool verbose_ = false;
};

}  // namespace

std::unique_ptr<Job> inspect_job() { return std::make_unique<InspectJob>(); }

}  // namespace lpcheck
