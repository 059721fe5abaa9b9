#include "sheaf/rootio/live_object.hpp"

#include <TBufferFile.h>
#include <TClass.h>
#include <TDirectory.h>
#include <TFileMergeInfo.h>
#include <TList.h>

#include <algorithm>
#include <vector>

#include "sheaf/rootio/labelled_bins.hpp"
#include "sheaf/rootio/objects.hpp"

namespace sheaf::rootio {
namespace {

TObject* AsTObject(void* object, TClass& type) {
  return type.IsTObject() ? static_cast<TObject*>(type.DynamicCast(TObject::Class(), object)) : nullptr;
}

std::vector<TObject*> ItemsOf(const TObject& object) {
  std::vector<TObject*> items;
  if (const auto* list = dynamic_cast<const TCollection*>(&object)) {
    for (TIter next(list); next() != nullptr;) items.push_back(*next);
  }
  return items;
}

/// ROOT adds lists item by item, and silently keeps only the first list's where it cannot.
bool HasMerge(const TObject* object) {
  return object != nullptr && object->IsA()->GetMerge() != nullptr && std::ranges::all_of(ItemsOf(*object), HasMerge);
}

bool AreAlike(const TObject* left, const TObject* right) {
  const auto match = [](const TObject* one, const TObject* other) {
    return std::string_view(one->GetName()) == other->GetName() && AreAlike(one, other);
  };
  return left->IsA() == right->IsA() && std::ranges::equal(ItemsOf(*left), ItemsOf(*right), match);
}

bool Merge(TObject& sum, TObject& other) {
  if (const auto fits = AddByLabels(sum, other)) return *fits;
  TList others;
  others.Add(&other);
  TFileMergeInfo info(nullptr);
  return sum.IsA()->GetMerge()(sum.IsA()->DynamicCast(TObject::Class(), &sum, false), &others, &info) >= 0;
}

/// ROOT's own way with lists does not tell when an item has failed.
bool MergeAll(TObject& sum, TObject& other) {
  if (dynamic_cast<TCollection*>(&sum) == nullptr) return Merge(sum, other);
  return std::ranges::equal(ItemsOf(sum), ItemsOf(other), [](TObject* a, TObject* b) { return MergeAll(*a, *b); });
}

}  // namespace

LiveObject::LiveObject(void* object, TClass& type)
    : object_(object,
              [&type](void* owned) {
                // A list that was read holds its items, even if the one that was written did not own them.
                if (auto* list = dynamic_cast<TCollection*>(AsTObject(owned, type))) list->SetOwner();
                type.Destructor(owned);
              }),
      type_(&type) {
  if (const auto attach = type.GetDirectoryAutoAdd()) attach(object, nullptr);
}

std::optional<LiveObject> LiveObject::Read(const std::string& className, ByteView payload, std::size_t keyLength) {
  Initialize();
  TClass* type = TClass::GetClass(className.c_str(), true, true);
  if (type == nullptr || !type->HasDictionary()) return std::nullopt;
  const TDirectory::TContext inNoFolder(nullptr);
  void* object = type->New(TClass::kClassNew, true);
  if (object == nullptr) return std::nullopt;
  Bytes bytes = Bytes(keyLength, '\0').append(payload);
  TBufferFile buffer(TBuffer::kRead, static_cast<Int_t>(bytes.size()), bytes.data(), false);
  buffer.SetBufferOffset(static_cast<Int_t>(keyLength));
  buffer.MapObject(object, type);
  type->Streamer(object, buffer);
  return LiveObject(object, *type);
}

bool LiveObject::IsAddable() const { return HasMerge(AsTObject(object_.get(), *type_)); }

bool LiveObject::Add(const LiveObject& other) {
  if (!IsAddable() || !other.IsAddable()) return false;
  TObject* sum = AsTObject(object_.get(), *type_);
  TObject* term = AsTObject(other.object_.get(), *other.type_);
  if (!AreAlike(sum, term)) return false;
  const TDirectory::TContext inNoFolder(nullptr);
  if (dynamic_cast<TCollection*>(sum) == nullptr) return Merge(*sum, *term);
  // A list may fail at its last item, so it is added up in a copy.
  LiveObject copy(type_->DynamicCast(TObject::Class(), sum->Clone(), false), *type_);
  if (!MergeAll(*AsTObject(copy.object_.get(), *type_), *term)) return false;
  *this = std::move(copy);
  return true;
}

}  // namespace sheaf::rootio
