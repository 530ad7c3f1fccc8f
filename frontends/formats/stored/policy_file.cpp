#include "frontends/formats/stored/policy_file.hpp"

#include <algorithm>
#include <filesystem>

#include "frontends/formats/stored/rule_policy_file.hpp"
#include "frontends/io/decoding.hpp"
#include "frontends/io/read_files.hpp"
#include "grammar/binary.hpp"
#include "grammar/parser.hpp"
#include "grammar/policy_codec.hpp"
#include "lib/support/error.hpp"
#include "lib/support/limits.hpp"
#include "lib/support/text.hpp"

namespace lpcheck {
namespace {

void choose_stored_layer(Policy& policy, const std::string& layer, const std::string& file) {
  std::vector<std::string> names;
  for (const Layer& stored : policy.layers) names.push_back(stored.name);
  policy.interpreted = static_cast<std::size_t>(std::ranges::find(names, layer) - names.begin());
  if (policy.interpreted == names.size()) refuse("{}: no layer {}{}", file, quote(layer), suggestion(layer, names));
}

/// No ONNX model starts as a program's text does.
bool is_program(const std::string& bytes, const std::string& name) {
  return has_extension(name, ".lp") || has_extension(name, ".lpb") || is_encoded_program(bytes) ||
         bytes.starts_with("format ") || bytes.starts_with('#');
}

PolicyFile read_rules(const std::string& bytes, const std::string& name, const BindingOptions& options) {
  if (options.layer || options.any_for_onnx())
    refuse("{} is a policy of rules, so it takes no --layer, --action or other option of a network", name);
  if (is_encoded_program(bytes) || has_extension(name, ".lpb")) return policy_of({name, decode_program(bytes, name)});
  const ByteStream stored = prepend(bytes, [](std::span<char> /*buffer*/) { return std::size_t{0}; });
  return policy_of({name, parse_program(read_all(as_text(stored, name), limits::kProgramBytes, name), name)});
}

}  // namespace

PolicyFile load_policy(const std::string& path, const BindingOptions& options) {
  return load_policy(InputFile(path), path, options);
}

bool is_own_policy_file(InputFile& file) {
  return has_extension(file.name(), ".policy") || is_encoded_policy(file.peek(32));
}

bool is_policy_file(InputFile& file) {
  // An ONNX model starts with its first field, the version.
  return is_own_policy_file(file) || has_extension(file.name(), ".onnx") || has_extension(file.name(), ".onnx.gz") ||
         file.peek(1).starts_with('\x08');
}

PolicyFile load_policy(InputFile file, const std::string& path, const BindingOptions& options) {
  PolicyFile loaded = read_policy(read_all(unpacked(file.bytes(), file.name()), limits::kNetworkBytes, file.name()),
                                  file.name(), path, options);
  loaded.files.insert(loaded.files.begin(), path);
  std::ranges::for_each(loaded.files, ReadFiles::note);
  return loaded;
}

PolicyFile read_policy(std::string bytes, const std::string& name, const std::optional<std::string>& path,
                       const BindingOptions& options) {
  if (!is_encoded_policy(bytes) && is_program(bytes, path.value_or(name))) return read_rules(bytes, name, options);
  if (!is_encoded_policy(bytes) && !has_extension(path.value_or(name), ".policy")) {
    const bool has_directory = path && path != "-";
    const auto source = std::make_shared<OnnxSource>(OnnxSource{std::move(bytes), std::nullopt, options});
    if (has_directory) source->directory = std::filesystem::path(*path).parent_path().string();
    PolicyFile file = read_onnx_policy(source->bytes, name, source->directory, options);
    file.onnx = source;
    return file;
  }
  if (options.any_for_onnx()) {
    refuse("{}: --action, --action-scale, --inputs, --memory and --no-batch are for ONNX files; a .policy knows them",
           name);
  }
  Policy policy = decode_policy(bytes, name);
  if (options.layer) choose_stored_layer(policy, *options.layer, name);
  return own_policy(name, std::move(policy));
}

PolicyFile own_policy(const std::string& name, Policy policy) {
  Binding binding{.policy = name,
                  .inputs = {{"observation", policy.graph.inputs()}},
                  .action = "action",
                  .action_width = policy.graph.width(policy.action),
                  .layer = policy.layer().name,
                  .neurons = policy.layer().neurons.size()};
  if (policy.graph.is_recurrent()) binding.memory = {{"memory", "next_memory"}};
  return {name, std::move(policy), std::move(binding)};
}

}  // namespace lpcheck
