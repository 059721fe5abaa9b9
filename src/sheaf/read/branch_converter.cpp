#include "sheaf/read/branch_converter.hpp"

#include <TBranch.h>
#include <TBranchElement.h>
#include <TBranchObject.h>
#include <TClass.h>
#include <TLeaf.h>
#include <TLeafC.h>
#include <TVirtualCollectionProxy.h>

#include <ROOT/RField.hxx>
#include <algorithm>
#include <cstring>
#include <map>
#include <ranges>
#include <vector>

#include "sheaf/base/error.hpp"
#include "sheaf/base/format.hpp"
#include "sheaf/base/text.hpp"
#include "sheaf/rootio/vectors.hpp"

namespace sheaf {
namespace {

/// A last dot only asks ROOT to prefix the names of the branch's members.
std::string FieldNameOf(const TObject& branchOrLeaf) {
  std::string name = branchOrLeaf.GetName();
  if (name.ends_with('.')) name.pop_back();
  return ToFieldName(name);
}

std::string NumberType(const TLeaf& leaf) {
  static const std::map<std::string, std::string> kTypes{
      {"Bool_t", "bool"},           {"Char_t", "std::int8_t"},      {"UChar_t", "std::uint8_t"},
      {"Short_t", "std::int16_t"},  {"UShort_t", "std::uint16_t"},  {"Int_t", "std::int32_t"},
      {"UInt_t", "std::uint32_t"},  {"Long_t", "std::int64_t"},     {"ULong_t", "std::uint64_t"},
      {"Long64_t", "std::int64_t"}, {"ULong64_t", "std::uint64_t"}, {"Float_t", "float"},
      {"Float16_t", "float"},       {"Double_t", "double"},         {"Double32_t", "double"}};
  const auto found = kTypes.find(leaf.GetTypeName());
  if (found == kTypes.end()) throw Error(Format("leaves of type {} are not known", leaf.GetTypeName()));
  return found->second;
}

/// The fixed dimensions in a title like "x[n][3][4]". Some writers put other things there; then there is one.
std::vector<std::int64_t> FixedDimensions(const TLeaf& leaf) {
  const std::string title = leaf.GetTitle();
  std::vector<std::int64_t> dimensions;
  std::int64_t product = 1;
  for (std::size_t open = title.find('['); open != std::string::npos; open = title.find('[', open + 1)) {
    const auto size = ParseInteger(title.substr(open + 1, title.find(']', open) - open - 1));
    if (!size || *size < 1 || *size > leaf.GetLenStatic() / product) continue;
    dimensions.push_back(*size);
    product *= *size;
  }
  if (product == leaf.GetLenStatic()) return dimensions;
  return {leaf.GetLenStatic()};
}

/// How many values a counted leaf holds now. ROOT would cut an array that outgrows its buffer, and carry on.
std::size_t CountedLength(const TLeaf& leaf) {
  const TLeaf& counter = *leaf.GetLeafCount();
  const Long64_t count = counter.GetValueLong64();
  if (count < 0 || count > counter.GetMaximum()) {
    throw Error(Format("'{}' is {}, outside its recorded range", counter.GetName(), count));
  }
  return count * leaf.GetLenStatic();
}

BranchConverter ConvertLeaf(TLeaf& leaf, const std::string& name) {
  if (auto* text = dynamic_cast<TLeafC*>(&leaf)) {
    return {std::make_unique<ROOT::RField<std::string>>(name),
            [text](void* value) { return &(*static_cast<std::string*>(value) = text->GetValueString()); }};
  }
  std::string type = NumberType(leaf);
  const std::size_t numberSize = ROOT::RFieldBase::Create("number", type).Unwrap()->GetValueSize();
  for (const std::int64_t size : FixedDimensions(leaf) | std::views::reverse) {
    type = Format("std::array<{},{}>", type, size);
  }
  if (leaf.GetLeafCount() == nullptr) {
    return {ROOT::RFieldBase::Create(name, type).Unwrap(),
            [&leaf, size = numberSize * leaf.GetLenStatic()](void* value) {
              return std::memcpy(value, leaf.GetValuePointer(), size);
            }};
  }

  auto field = ROOT::RFieldBase::Create(name, Format("std::vector<{}>", type)).Unwrap();
  if (type == "bool") {
    return {std::move(field), [&leaf](void* value) {
              const auto* flags = static_cast<const bool*>(leaf.GetValuePointer());
              static_cast<std::vector<bool>*>(value)->assign(flags, flags + CountedLength(leaf));
              return value;
            }};
  }
  return {std::move(field), [&leaf, numberSize](void* value) {
            const auto* bytes = static_cast<const char*>(leaf.GetValuePointer());
            rootio::AssignItems(value, {bytes, CountedLength(leaf) * numberSize});
            return value;
          }};
}

BranchConverter ConvertLeafList(TBranch& branch, const std::string& name) {
  std::vector<std::unique_ptr<ROOT::RFieldBase>> members;
  std::vector<std::function<void*(void*)>> fetches;
  for (TObject* leaf : *branch.GetListOfLeaves()) {
    BranchConverter member = ConvertLeaf(dynamic_cast<TLeaf&>(*leaf), FieldNameOf(*leaf));
    members.push_back(std::move(member.field));
    fetches.push_back(std::move(member.fetch));
  }
  auto record = std::make_unique<ROOT::RRecordField>(name, std::move(members));
  const std::vector<std::size_t> offsets = record->GetOffsets();
  return {std::move(record), [fetches, offsets](void* value) {
            for (std::size_t i = 0; i < fetches.size(); ++i) fetches[i](static_cast<char*>(value) + offsets[i]);
            return value;
          }};
}

/// Without a dictionary, ROOT emulates a class. Only for vectors of numbers or strings, however nested, does that
/// give the memory layout of the real type.
bool HasRealLayout(const TClass& type) {
  if (type.HasDictionary()) return true;
  const TVirtualCollectionProxy* collection = type.GetCollectionProxy();
  if (collection == nullptr || collection->GetCollectionType() != ROOT::kSTLvector || collection->HasPointers()) {
    return false;
  }
  const TClass* item = collection->GetValueClass();
  if (item == nullptr) return collection->GetType() != kBool_t;
  const std::string_view itemName = item->GetName();
  return itemName == "string" ||
         (itemName.starts_with("vector<") && itemName != "vector<bool>" && HasRealLayout(*item));
}

BranchConverter ConvertObject(TBranch& branch, const std::string& name) {
  TClass* type = nullptr;
  EDataType number = kOther_t;
  if (branch.GetExpectedType(type, number) != 0 || type == nullptr || !HasRealLayout(*type)) {
    throw Error(Format("its class {} has no dictionary", branch.GetClassName()));
  }
  std::unique_ptr<ROOT::RFieldBase> field;
  if (auto split = ROOT::RFieldBase::Create(name, type->GetName())) {
    field = split.Unwrap();
  } else {
    field = std::make_unique<ROOT::RStreamerField>(name, type->GetName());
  }
  auto object = std::make_shared<void*>(nullptr);  // The branch creates the object, and owns it.
  branch.SetAddress(static_cast<void*>(object.get()));
  return {std::move(field), [object, type](void* /*value*/) {
            if (*object == nullptr || type->GetActualClass(*object) != type) {
              throw Error(Format("it holds no object, or one of another class than {}", type->GetName()));
            }
            return *object;
          }};
}

}  // namespace

BranchConverter ConvertBranch(TBranch& branch) {
  const std::string name = FieldNameOf(branch);
  if (dynamic_cast<TBranchElement*>(&branch) != nullptr || dynamic_cast<TBranchObject*>(&branch) != nullptr) {
    return ConvertObject(branch, name);
  }
  if (branch.IsA() != TBranch::Class() || !branch.GetListOfBranches()->IsEmpty() || branch.GetNleaves() == 0) {
    throw Error(Format("it is a {} without a counterpart in RNTuple", branch.ClassName()));
  }
  if (branch.GetNleaves() > 1) return ConvertLeafList(branch, name);
  return ConvertLeaf(dynamic_cast<TLeaf&>(*branch.GetListOfLeaves()->First()), name);
}

}  // namespace sheaf
