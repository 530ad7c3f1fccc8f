#include "frontends/formats/onnx/metadata.hpp"

#include <onnx/onnx_pb.h>

namespace lpcheck {

std::map<std::string, std::string> onnx_metadata(const PolicyFile& file) {
  std::map<std::string, std::string> entries;
  onnx::ModelProto model;
  if (!file.onnx || !model.ParseFromString(file.onnx->bytes)) return entries;
  for (const onnx::StringStringEntryProto& entry : model.metadata_props()) entries[entry.key()] = entry.value();
  return entries;
}

}  // namespace lpcheck
