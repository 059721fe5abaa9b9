#pragma once

#include <ROOT/RDF/RInterface.hxx>

#include "sheaf/rootio/frame_module.hpp"

namespace sheaf::rootio {

/// A frame's node, with what ROOT shows only to its own actions.
class Node : public ROOT::RDF::RNode {
 public:
  explicit Node(void* node) : ROOT::RDF::RNode(*static_cast<ROOT::RDF::RNode*>(node)) {}

  ROOT::Detail::RDF::RLoopManager& Loop() const { return *fLoopManager; }
  ROOT::Internal::RDF::RColumnRegister& Columns() { return fColRegister; }
  const std::shared_ptr<ROOT::Detail::RDF::RNodeBase>& Filter() const { return GetProxiedPtr(); }
  std::string Resolve(const std::string& alias) const { return std::string(fColRegister.ResolveAlias(alias)); }
};

FrameSelection SelectColumns(void* node, const std::vector<std::string>& patterns);

}  // namespace sheaf::rootio
