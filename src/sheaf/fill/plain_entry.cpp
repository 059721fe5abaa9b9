#include "sheaf/fill/plain_entry.hpp"

#include <ROOT/REntry.hxx>
#include <ROOT/RNTupleModel.hxx>
#include <map>

namespace sheaf {
namespace {

using Value = ROOT::RFieldBase::RValue;
using Finders = std::map<std::string, Elements (*)(const void*)>;

template <typename T>
[[gnu::flatten]] Elements FindNumber(const void* value) {
  return {.data = &static_cast<const Value*>(value)->GetRef<T>(), .count = 1};
}

template <typename T>
[[gnu::flatten]] Elements FindItems(const void* value) {
  const T& items = static_cast<const Value*>(value)->GetRef<T>();
  return {.data = items.data(), .count = items.size()};
}

template <typename T>
void AddNumber(Finders& finders) {
  const std::string name = ROOT::RField<T>::TypeName();
  finders[name] = FindNumber<T>;
  finders["ROOT::VecOps::RVec<" + name + ">"] = FindItems<ROOT::RVec<T>>;
  if constexpr (!std::is_same_v<T, bool>) finders["std::vector<" + name + ">"] = FindItems<std::vector<T>>;
}

template <typename... Numbers>
Finders MakeFinders() {
  Finders finders{{"std::string", FindItems<std::string>}};
  (AddNumber<Numbers>(finders), ...);
  return finders;
}

}  // namespace

std::optional<PlainEntry> PlainEntry::Of(const ROOT::RNTupleModel& model) {
  static const Finders kFinders =
      MakeFinders<bool, char, float, double, std::int8_t, std::uint8_t, std::int16_t, std::uint16_t, std::int32_t,
                  std::uint32_t, std::int64_t, std::uint64_t>();
  const ROOT::RFieldZero& top = model.GetConstFieldZero();
  for (const ROOT::RFieldBase& field : top) {
    if (field.GetColumnRepresentatives().size() > 1) return std::nullopt;
  }
  PlainEntry plain;
  for (const ROOT::RFieldBase* field : top.GetConstSubfields()) {
    const auto known = kFinders.find(field->GetTypeName());
    if (known == kFinders.end()) return std::nullopt;
    plain.finders_.push_back(known->second);
  }
  if (plain.finders_.empty()) return std::nullopt;
  plain.found_.resize(plain.finders_.size());
  return plain;
}

std::span<const Elements> PlainEntry::Find(const ROOT::REntry& entry) {
  std::size_t field = 0;
  for (const Value& value : entry) {
    found_[field] = finders_[field](&value);
    ++field;
  }
  return found_;
}

}  // namespace sheaf
