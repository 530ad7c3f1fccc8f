#pragma once

#include <map>
#include <string>

#include "frontends/io/input_file.hpp"
#include "lib/logic/program_file.hpp"

namespace lpcheck {

/// Reads `.lp` or `.lpb`, told apart by content. It is an InputError if it has only states.
ProgramFile load_program(const std::string& path);
ProgramFile load_program(InputFile file);
/// Throws an InputError if it has none, as a file of requirements need not.
void require_neurons(const ProgramFile& file);

/// Has a program that is being made keep the job's open assumptions, as `meta` lines.
void keep_open(Program& program);
/// Notes those that a program keeps, or a policy of rules.
void note_kept_open(const ProgramFile& file);
void note_kept_open(const std::string& file, const std::map<std::string, std::string>& meta);

/// Whether the path ends in `.lp` or `.lpb`, or is `-`.
bool is_program_path(const std::string& path);
/// Throws an InputError unless it is.
void require_program_path(const std::string& path);
/// Writes `.lp` or `.lpb` by the path's ending, whole or not at all.
void save_program(const Program& program, const std::string& path);

/// Whether the path has the ending, in any letter case.
bool has_extension(const std::string& path, std::string_view extension);

}  // namespace lpcheck
