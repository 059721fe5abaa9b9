#include "workloads/copy/carried_objects.hpp"

#include <TClass.h>
#include <TFile.h>
#include <THashList.h>
#include <TKey.h>

#include <algorithm>
#include <memory>
#include <set>

#include "sheaf/base/format.hpp"
#include "sheaf/base/suspect.hpp"
#include "sheaf/base/url.hpp"
#include "sheaf/read/opaque_objects.hpp"

namespace sheaf::workloads {
namespace {

/// Not with GetDirectory, which takes what precedes a colon for a file.
const TDirectory* FindFolder(TDirectory* folder, std::string_view path) {
  for (std::size_t slash = 0; folder != nullptr && (slash = path.find('/')) != std::string_view::npos;) {
    const std::string name(path.substr(0, slash));
    path.remove_prefix(slash + 1);
    auto* known = dynamic_cast<TDirectory*>(folder->GetList()->FindObject(name.c_str()));
    TKey* key = folder->GetKey(name.c_str());
    folder = known != nullptr || key == nullptr ? known : key->ReadObject<TDirectory>();
  }
  return folder;
}

/// The keys of an object, oldest first.
std::vector<TKey*> Cycles(TFile& file, const std::string& path) {
  const std::string name = path.substr(path.rfind('/') + 1);
  const TDirectory* folder = FindFolder(&file, path);
  const auto* listed = folder == nullptr ? nullptr : dynamic_cast<const THashList*>(folder->GetListOfKeys());
  std::vector<TKey*> keys;
  if (const TList* alike = listed == nullptr ? nullptr : listed->GetListForObject(name.c_str())) {
    for (TObject* key : *alike) {
      if (key->GetName() == name) keys.push_back(dynamic_cast<TKey*>(key));
    }
  }
  std::ranges::sort(keys, {}, &TKey::GetCycle);
  return keys;
}

void Carry(const std::string& name, TKey& key, Combine combine, std::optional<OpaqueObjects>& opaque, File& file) {
  TClass* type = TClass::GetClass(key.GetClassName());
  if (type == nullptr || !type->HasDictionary() || type->GetTypeInfo() == nullptr) {
    if (!opaque) opaque.emplace(*key.GetFile());
    file.AddObject(name, opaque->Read(name, key.GetSeekKey()), combine);
    return;
  }
  void* value = key.ReadObjectAny(nullptr);
  if (value == nullptr) throw Error("ROOT cannot read it");
  if (const auto attach = type->GetDirectoryAutoAdd()) attach(value, nullptr);  // Or the file would own it.
  const std::shared_ptr<void> owner(value, [type](void* object) { type->Destructor(object); });
  file.AddObject(name, value, *type->GetTypeInfo(), combine);
}

/// `withOldCycles`, earlier cycles are kept if the name is not in `known`, which it then joins.
void CarryFrom(const TeamInputs& inputs, const std::string& path, const std::vector<std::string>& names,
               bool withOldCycles, std::set<std::string>& known, File& file) {
  if (names.empty()) return;
  const auto input = inputs->OpenForObjects(path, names);
  std::optional<OpaqueObjects> opaque;
  for (const std::string& name : names) {
    NoteSuspect(Redact(path), name);
    try {
      const std::vector<TKey*> cycles = Cycles(*input, name);
      const bool isFirst = known.insert(name).second;
      if (cycles.empty()) {  // ROOT does not see into the folders of a file that was never closed.
        if (!opaque) opaque.emplace(*input);
        file.AddObject(name, opaque->Read(name));
      }
      for (TKey* key : cycles) {
        if (key == cycles.back() || (isFirst && withOldCycles))
          Carry(name, *key, key == cycles.back() ? Combine::kAdd : Combine::kSuperseded, opaque, file);
      }
    } catch (const Error& error) {
      throw Error(Format(
          "cannot copy '{}' from '{}': {}; choose what to copy with --dataset, or leave it out with --drop '{}:*'",
          name, Redact(path), error.what(), name));
    }
  }
}

}  // namespace

bool CarryObjects(const CopyJob& job, const MergePlan& plan, const Window& window, File& file) {
  const std::vector<std::string>& chosen = job.inputs.datasets;
  const auto holdsChosen = [&](const std::string& folder) {
    return std::ranges::any_of(chosen, [&](const std::string& dataset) { return dataset.starts_with(folder + "/"); });
  };
  ColumnRules rules({}, job.drops, {});
  std::set<std::string> known;
  for (std::size_t index = window.first.input; Cut{index} < window.last; ++index) {
    const MergePlan::Input& input = plan.inputs[index];
    if (input.isSkipped || !input.hasObjects) continue;
    Contents contents = plan.opener->ListContents(input.path);
    for (const auto& [folder, title] : contents.folders) {
      const bool isWanted = chosen.empty() ? !rules.Drops(folder + "/") : holdsChosen(folder);
      if (isWanted && known.insert(folder + "/").second) file.AddFolder(folder, title);
    }
    if (!chosen.empty() && !contents.datasets.empty()) break;
    if (!chosen.empty() || !window.Starts(index)) continue;
    std::erase_if(contents.objects, [&](const std::string& name) { return rules.Drops(name); });
    CarryFrom(plan.opener, input.path, contents.objects, !job.task, known, file);
  }
  return !known.empty();
}

}  // namespace sheaf::workloads
