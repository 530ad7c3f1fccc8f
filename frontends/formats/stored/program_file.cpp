#include "frontends/formats/stored/program_file.hpp"

#include <algorithm>

#include "frontends/io/decoding.hpp"
#include "frontends/io/output_file.hpp"
#include "frontends/io/read_files.hpp"
#include "frontends/io/stored_path.hpp"
#include "grammar/binary.hpp"
#include "grammar/parser.hpp"
#include "grammar/printer.hpp"
#include "grammar/statements.hpp"
#include "lib/support/assumption.hpp"
#include "lib/support/error.hpp"
#include "lib/support/limits.hpp"
#include "lib/support/text.hpp"

namespace lpcheck {

ProgramFile load_program(const std::string& path) { return load_program(InputFile(path)); }

ProgramFile load_program(InputFile file) {
  const bool binary = is_encoded_program(file.peek(32)) || has_extension(file.name(), ".lpb");
  const std::string content =
      read_all(binary ? file.bytes() : as_text(file.bytes(), file.name()), limits::kProgramBytes, file.name());
  ProgramFile loaded{file.name(), binary ? decode_program(content, file.name()) : parse_program(content, file.name())};
  if (loaded.program.statements.empty()) require_neurons(loaded);
  note_kept_open(loaded);
  return loaded;
}

void require_neurons(const ProgramFile& file) {
  if (!file.program.neurons.empty()) return;
  if (!statements_of(file.program, "policy").empty())
    refuse("{}: the program has no neurons; it is a policy, for record, run, diff or verify --policy", file.name);
  refuse("{}: the program has no neurons{}", file.name,
         statements_of(file.program, "require").empty() ? "" : "; its requirements are for lpcheck verify");
}

void keep_open(Program& program) {
  std::map<std::string, std::vector<std::string>> messages;
  for (const Assumption& open : open_among(AssumptionLog::so_far()))
    messages[stored_name(open.kind)].push_back(with_stored_paths(open.message, ReadFiles::paths()));
  for (const auto& [key, all] : messages) {
    if (std::ranges::count(program.meta, key, &Meta::key) == 0) program.meta.push_back({key, join(all, ". ")});
  }
}

void note_kept_open(const ProgramFile& file) {
  std::map<std::string, std::string> texts;
  for (const Meta& entry : file.program.meta) {
    if (const auto* text = std::get_if<std::string>(&entry.value)) texts[entry.key] = *text;
  }
  note_kept_open(file.name, texts);
}

void note_kept_open(const std::string& file, const std::map<std::string, std::string>& meta) {
  for (const auto& [key, text] : meta) {
    const std::optional<Assumption::Kind> kind = stored_kind(key);
    if (!kind) continue;
    AssumptionLog::note(
        {*kind, std::string(usual_flag(*kind)),
         fmt::format("{}: it was made under an open assumption ({}). Make it again once that is settled or, if it is "
                     "right, remove \"{}\" from its metadata",
                     file, printable(text), key)});
  }
}

bool is_program_path(const std::string& path) {
  return path == "-" || has_extension(path, ".lp") || has_extension(path, ".lpb");
}

void require_program_path(const std::string& path) {
  if (!is_program_path(path)) {
    refuse("{}: a program's name must end in .lp (text) or .lpb (binary)", printable(path));
  }
}

void save_program(const Program& program, const std::string& path) {
  require_program_path(path);
  write_file(path, has_extension(path, ".lpb") ? encode_program(program) : print(program));
}

bool has_extension(const std::string& path, std::string_view extension) {
  return lower_case(path).ends_with(extension);
}

}  // namespace lpcheck
