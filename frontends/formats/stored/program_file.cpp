#include "frontends/formats/stored/program_file.hpp"

#include "frontends/io/decoding.hpp"
#include "frontends/io/output_file.hpp"
#include "grammar/binary.hpp"
#include "grammar/parser.hpp"
#include "grammar/printer.hpp"
#include "grammar/statements.hpp"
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
  return loaded;
}

void require_neurons(const ProgramFile& file) {
  if (!file.program.neurons.empty()) return;
  if (!statements_of(file.program, "policy").empty())
    refuse("{}: the program has no neurons; it is a policy, for record, run, diff or verify --policy", file.name);
  refuse("{}: the program has no neurons{}", file.name,
         statements_of(file.program, "require").empty() ? "" : "; its requirements are for lpcheck verify");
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
