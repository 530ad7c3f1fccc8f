#include "frontends/formats/stored/specification_file.hpp"

#include "frontends/io/decoding.hpp"
#include "grammar/binary.hpp"
#include "grammar/parser.hpp"

namespace lpcheck {

Specification load_specification(const std::string& path) {
  InputFile file(path);
  if (is_encoded_program(file.peek(32)) || has_extension(path, ".lpb")) return load_program(file);
  const std::string text = read_all(as_text(file.bytes(), file.name()), limits::kProgramBytes, file.name());
  if (has_extension(path, ".vnnlib") || (is_vnnlib(text) && !has_extension(path, ".lp"))) {
    VnnLibProperty property = parse_vnnlib(text, file.name());
    return VnnLibFile{file.name(), std::move(property)};
  }
  ProgramFile loaded{file.name(), parse_program(text, file.name())};
  note_kept_open(loaded);
  return loaded;
}

const std::string& name_of(const Specification& specification) {
  return std::visit([](const auto& file) -> const std::string& { return file.name; }, specification);
}

}  // namespace lpcheck
