#include "sheaf/rootio/objects.hpp"

#include <RVersion.h>
#include <TBufferFile.h>
#include <TClass.h>
#include <TInterpreter.h>
#include <TROOT.h>
#include <TVirtualStreamerInfo.h>

#include <ROOT/RNTuple.hxx>
#include <atomic>
#include <mutex>
#include <set>

#include "sheaf/rootio/types.hpp"

namespace sheaf::rootio {
namespace {

std::atomic<bool> isInterpreterDeferred = false;

/// Notes which classes pass through, as a TFile would.
class RecordingBuffer : public TBufferFile {
 public:
  RecordingBuffer() : TBufferFile(TBuffer::kWrite) {}
  void TagStreamerInfo(TVirtualStreamerInfo* info) override { seen_.insert(info); }
  const std::set<TVirtualStreamerInfo*>& Seen() const { return seen_; }

 private:
  std::set<TVirtualStreamerInfo*> seen_;
};

}  // namespace

Bytes StreamObject(const void* object, const TClass& type, std::size_t keyLength, TypeSet* types) {
  RecordingBuffer buffer;
  const Bytes key(keyLength, '\0');
  buffer.WriteFastArray(key.data(), static_cast<Long64_t>(key.size()));
  buffer.MapObject(object, &type);
  type.Streamer(const_cast<void*>(object), buffer);  // One call reads and writes, so it takes no const.
  if (types != nullptr) {
    for (const TVirtualStreamerInfo* info : buffer.Seen()) {
      AddClass(*types, *info->GetClass());
      AddType(*types, *info);
    }
  }
  return {buffer.Buffer() + keyLength, buffer.Length() - keyLength};
}

std::string TitleOf(const void* object, const TClass& type) {
  if (!type.IsTObject()) return {};
  return static_cast<const TObject*>(const_cast<TClass&>(type).DynamicCast(TObject::Class(), object))->GetTitle();
}

bool IsTreeClass(const std::string& className) {
  // What most files hold is known without the interpreter.
  if (className == "TTree" || className == "TNtuple" || className == "TNtupleD") return true;
  if (className == "TObjString" || className == "TNamed" || className.starts_with("TParameter<")) return false;
  if (className.starts_with("TProfile") || (className.size() == 4 && className.starts_with("TH"))) return false;
  Initialize();
  const TClass* type = TClass::GetClass(className.c_str(), true, true);
  return type != nullptr && type->InheritsFrom("TTree");
}

std::uint32_t RootVersionNumber() { return TROOT::ConvertVersionCode2Int(ROOT_VERSION_CODE); }

std::string RootVersion() { return ROOT_RELEASE; }

void Initialize() {
  static std::once_flag once;
  std::call_once(once, [] {
    ROOT::EnableThreadSafety();
    TypeSet types;
    AddClass(types, *ROOT::RNTuple::Class());
  });
}

void DeferInterpreter() { isInterpreterDeferred = true; }

void InitializeUnlessDeferred() {
  if (!isInterpreterDeferred || gCling != nullptr) Initialize();
}

}  // namespace sheaf::rootio
