// Streamer info is only read and written here, never registered with ROOT (no BuildCheck). So merging it works
// without dictionaries, and leaves the process's own classes alone.
#include "sheaf/rootio/types.hpp"

#include <TBufferFile.h>
#include <TClass.h>
#include <TList.h>
#include <TStreamerElement.h>
#include <TStreamerInfo.h>
#include <TVirtualCollectionProxy.h>

#include <memory>
#include <vector>

#include "sheaf/base/format.hpp"
#include "sheaf/rootio/anchor_class.hpp"
#include "sheaf/rootio/objects.hpp"

namespace sheaf::rootio {
namespace {

std::string IdOf(const TVirtualStreamerInfo& info) {
  return Format("{};{};{}", info.GetName(), info.GetClassVersion(), info.GetCheckSum());
}

Bytes WriteWithClass(const TObject& object) {
  TBufferFile buffer(TBuffer::kWrite);
  buffer.WriteObject(&object);
  return {buffer.Buffer(), static_cast<std::size_t>(buffer.Length())};
}

template <typename T>
std::unique_ptr<T> ReadWithClass(ByteView stored) {
  Initialize();
  Bytes bytes(stored);
  TBufferFile buffer(TBuffer::kRead, static_cast<Int_t>(bytes.size()), bytes.data(), false);
  std::unique_ptr<T> object(static_cast<T*>(buffer.ReadObjectAny(T::Class())));
  if (!object) throw Error("its streamer info cannot be read");
  return object;
}

/// A list that does not own its items. That flag is stored with it, and ROOT's readers keep the items of the list that
/// they read and delete the list.
struct InfoList {
  explicit InfoList(const TypeSet& types) {
    for (const auto& [id, bytes] : types) list.Add(items.emplace_back(ReadWithClass<TStreamerInfo>(bytes)).get());
  }

  std::vector<std::unique_ptr<TStreamerInfo>> items;
  TList list;
};

TypeSet FromList(TList& list) {
  list.SetOwner();
  TypeSet types;
  for (const TObject* object : list) {
    if (const auto* info = dynamic_cast<const TStreamerInfo*>(object)) AddType(types, *info);
  }
  return types;
}

}  // namespace

void AddType(TypeSet& types, const TVirtualStreamerInfo& info) {
  const auto [place, isNew] = types.try_emplace(IdOf(info));
  if (isNew) place->second = WriteWithClass(info);
}

void AddClass(TypeSet& types, const TClass& type) {
  if (const TVirtualCollectionProxy* collection = type.GetCollectionProxy()) {
    if (const TClass* item = collection->GetValueClass()) AddClass(types, *item);
    return;
  }
  if (std::string_view(type.GetName()) == "string") return;
  const TVirtualStreamerInfo* info = type.GetStreamerInfo();
  if (info == nullptr || types.contains(IdOf(*info))) return;
  AddType(types, *info);
  for (const TObject* object : *info->GetElements()) {
    if (const TClass* member = dynamic_cast<const TStreamerElement&>(*object).GetClassPointer()) {
      AddClass(types, *member);
    }
  }
}

void AddClass(TypeSet& types, const std::string& name) {
  Initialize();
  const TClass* type = TClass::GetClass(name.c_str(), true, true);
  if (type != nullptr && type->HasDictionary()) AddClass(types, *type);
}

bool HasChecksum(const std::string& id, std::uint32_t checksum) { return id.ends_with(Format(";{}", checksum)); }

Bytes EncodeStreamerInfoKey(const TypeSet& types, std::size_t keyLength) {
  if (auto plain = EncodePlainStreamerInfoKey(types)) return std::move(*plain);
  const InfoList infos(types);
  return StreamObject(&infos.list, *TList::Class(), keyLength, nullptr);
}

TypeSet DecodeStreamerInfoKey(ByteView payload, std::size_t keyLength) {
  Initialize();
  Bytes bytes(keyLength, '\0');
  bytes += payload;
  TBufferFile buffer(TBuffer::kRead, static_cast<Int_t>(bytes.size()), bytes.data(), false);
  buffer.SetBufferOffset(static_cast<Int_t>(keyLength));
  TList list;
  buffer.MapObject(&list);
  list.Streamer(buffer);
  return FromList(list);
}

Bytes EncodeExtraTypeInfo(const TypeSet& types) { return WriteWithClass(InfoList(types).list); }

TypeSet DecodeExtraTypeInfo(ByteView content) { return FromList(*ReadWithClass<TList>(content)); }

}  // namespace sheaf::rootio
