#include "frontends/readers/policy_file.hpp"

#include <algorithm>

#include "frontends/readers/program_file.hpp"
#include "grammar/policy_codec.hpp"
#include "lib/support/error.hpp"
#include "lib/support/limits.hpp"
#include "lib/support/text.hpp"

namespace lpcheck {

PolicyFile load_policy(const PolicySource& source) {
  InputFile file(source.path);
  return read_policy(read_all(file.bytes(), limits::kNetworkBytes, file.name()), file.name(), source);
}

PolicyFile read_policy(const std::string& bytes, const std::string& name, const PolicySource& source) {
  const bool ours = is_encoded_policy(bytes) || has_extension(source.path, ".policy");
  if (ours && source.action) refuse("{}: --action is for ONNX files; a .policy knows its action", name);
  PolicyFile loaded = ours ? PolicyFile{name, decode_policy(bytes, name)} : read_onnx_policy(bytes, name, source);
  Policy& policy = loaded.policy;
  if (source.layer) {
    std::vector<std::string> names;
    for (const Layer& layer : policy.layers) names.push_back(layer.name);
    policy.interpreted = static_cast<std::size_t>(std::ranges::find(names, *source.layer) - names.begin());
    if (policy.interpreted == names.size())
      refuse("{}: no layer {}{}", name, quote(*source.layer), suggestion(*source.layer, names));
  }
  loaded.choices.insert(loaded.choices.begin(),
                        fmt::format("interpreting layer {} ({}){}", quote(policy.layer().name),
                                    counted(policy.layer().neurons.size(), "neuron"),
                                    source.layer ? "" : ", the last hidden one on the way to the action"));
  return loaded;
}

}  // namespace lpcheck
