#include "workloads/copy/carried_objects.hpp"

#include <TClass.h>
#include <TFile.h>
#include <TFileMergeInfo.h>
#include <TKey.h>
#include <TList.h>

#include <algorithm>
#include <ranges>

#include "sheaf/base/format.hpp"
#include "sheaf/base/suspect.hpp"
#include "sheaf/base/url.hpp"

namespace sheaf::workloads {
namespace {

/// The keys of an object, oldest first.
std::vector<TKey*> Cycles(TFile& file, const std::string& path) {
  const std::size_t slash = path.rfind('/');
  const TDirectory* folder = slash == std::string::npos ? &file : file.GetDirectory(path.substr(0, slash).c_str());
  std::vector<TKey*> keys;
  if (folder != nullptr) {
    for (TObject* key : *folder->GetListOfKeys()) {
      if (key->GetName() == path.substr(slash + 1)) keys.push_back(dynamic_cast<TKey*>(key));
    }
  }
  if (keys.empty()) throw Error("ROOT does not find it");
  std::ranges::sort(keys, {}, &TKey::GetCycle);
  return keys;
}

}  // namespace

CarriedObjects::Object CarriedObjects::Load(const std::string& name, TKey& key) {
  TClass* type = TClass::GetClass(key.GetClassName());
  if (type == nullptr || !type->HasDictionary() || type->GetTypeInfo() == nullptr) {
    throw Error(Format("its class {} has no dictionary", key.GetClassName()));
  }
  void* value = key.ReadObjectAny(nullptr);
  if (value == nullptr) throw Error("ROOT cannot read it");
  if (const auto attach = type->GetDirectoryAutoAdd()) attach(value, nullptr);  // Or the file would own it.
  return {.name = name, .type = type, .value = {value, [type](void* object) { type->Destructor(object); }}};
}

bool CarriedObjects::Merge(const Object& into, const Object& other) {
  const auto merge = into.type->GetMerge();
  if (merge == nullptr || !into.type->IsTObject()) return false;
  TList others;
  others.Add(static_cast<TObject*>(other.type->DynamicCast(TObject::Class(), other.value.get())));
  TFileMergeInfo info(nullptr);
  if (into.type != other.type || merge(into.value.get(), &others, &info) < 0) {
    throw Error("it cannot be merged with that of an earlier input");
  }
  return true;
}

void CarriedObjects::Read(const TeamInputs& inputs, const std::string& path) {
  const std::vector<std::string> names = inputs->ListContents(path).objects;
  if (names.empty()) return;
  const auto file = inputs->OpenForObjects(path, names);
  for (const std::string& name : names) {
    NoteSuspect(Redact(path), name);
    try {
      const std::vector<TKey*> cycles = Cycles(*file, name);
      const auto newestFirst = objects_ | std::views::reverse;
      const auto earlier = std::ranges::find(newestFirst, name, &Object::name);
      if (earlier != newestFirst.end() && Merge(*earlier, Load(name, *cycles.back()))) continue;
      for (TKey* key : cycles) objects_.push_back(Load(name, *key));
    } catch (const Error& error) {
      throw Error(Format("cannot copy '{}' from '{}': {}; choose what to copy with --dataset", name, Redact(path),
                         error.what()));
    }
  }
}

void CarriedObjects::AddTo(File& file) const {
  for (const Object& object : objects_) file.AddObject(object.name, object.value.get(), *object.type->GetTypeInfo());
}

}  // namespace sheaf::workloads
