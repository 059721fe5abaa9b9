#include "sheaf/rootio/foreign_objects.hpp"

#include "sheaf/base/format.hpp"
#include "sheaf/rootio/trees.hpp"

namespace sheaf::rootio {
namespace {

/// The first object of each class in a payload follows a tag and the class's name.
bool HoldsObjectOf(ByteView payload, const std::string& className) {
  return payload.find("\xff\xff\xff\xff" + className + '\0') != ByteView::npos;
}

}  // namespace

void RequireSelfContained(const std::string& className, ByteView payload) {
  constexpr const char* kAdvice = "choose what to copy with --dataset";
  if (IsChainClass(className)) throw Error(Format("it is a {}, a list of other files; {}", className, kAdvice));
  for (const char* tree : {"TChain", "TTree", "TNtuple", "TNtupleD"}) {
    if (HoldsObjectOf(payload, tree))
      throw Error(Format("it holds a {}, whose data lies outside it; {}", tree, kAdvice));
  }
  if ((className == "RooWorkspace" || HoldsObjectOf(payload, "RooWorkspace")) &&
      payload.find("#include") != ByteView::npos) {
    throw Error(Format("it holds the code of classes, which ROOT would compile and run; {}", kAdvice));
  }
}

}  // namespace sheaf::rootio
