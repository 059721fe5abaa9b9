#include "sheaf/frame_writer.hpp"

#include <ROOT/REntry.hxx>
#include <ROOT/RNTupleModel.hxx>
#include <algorithm>
#include <atomic>
#include <cstring>
#include <map>
#include <set>

#include "sheaf/base/format.hpp"
#include "sheaf/base/text.hpp"
#include "sheaf/write/writer_core.hpp"

namespace sheaf {
namespace {

struct SlotField {
  ROOT::RFieldToken token;
  void* value = nullptr;
  std::size_t copiedSize = 0;  ///< Not 0 for a number, which the frame passes by value. Anything else is bound.
};

/// Each has a cache line of its own, as its thread writes to it for every value.
struct alignas(64) Slot {
  Writer writer;
  std::unique_ptr<ROOT::REntry> entry;
  std::vector<SlotField> fields;
  std::size_t next = 0;
};

// The interpreted definitions call these three by address.

Slot* BeginEntry(std::vector<Slot>* slots, unsigned index) {
  Slot& slot = slots->at(index);
  slot.next = 0;
  return &slot;
}

Slot* TakeValue(Slot* slot, void* value) {
  SlotField& field = slot->fields[slot->next++];
  if (field.copiedSize > 0) {
    std::memcpy(field.value, value, field.copiedSize);
  } else if (value != field.value) {
    slot->entry->BindRawPtr(field.token, field.value = value);
  }
  return slot;
}

Slot* EndEntry(Slot* slot) {
  slot->writer.Fill(*slot->entry);
  slot->writer.ThrowIfFailed();  // Or the event loop would run to its end for nothing.
  return slot;
}

template <typename Function>
std::string CallOf(Function* function, const char* parameters, const std::string& arguments) {
  return Format("(ULong64_t)((void* (*)({})){})({})", parameters, reinterpret_cast<void*>(function), arguments);
}

std::unique_ptr<ROOT::RNTupleModel> ModelOf(const std::vector<FrameWriter::Column>& columns) {
  if (columns.empty()) throw UsageError("the frame has no column to write");
  auto model = ROOT::RNTupleModel::CreateBare();
  std::map<std::string, std::string> taken;
  for (const auto& [name, type] : columns) {
    const std::string field = ToFieldName(name);
    if (const auto [other, isNew] = taken.emplace(field, name); !isNew) {
      throw UsageError(Format("the columns '{}' and '{}' would both be written as '{}'", other->second, name, field));
    }
    try {
      model->AddField(ROOT::RFieldBase::Create(field, type).Unwrap());
    } catch (const std::exception& error) {
      throw UsageError(Format("column '{}' of type {} cannot be written: {}", name, type, Describe(error)));
    }
  }
  return model;
}

Slot MakeSlot(const Dataset& dataset) {
  Slot slot{.writer = dataset.CreateWriter()};
  slot.entry = slot.writer.CreateEntry();
  for (const auto& value : *slot.entry) {
    const ROOT::RFieldBase& field = value.GetField();
    const bool isTrivial =
        (field.GetTraits() & ROOT::RFieldBase::kTraitTrivialType) == ROOT::RFieldBase::kTraitTrivialType;
    slot.fields.push_back({.token = slot.entry->GetToken(field.GetFieldName()),
                           .value = value.GetPtr<void>().get(),
                           .copiedSize = isTrivial && field.GetConstSubfields().empty() ? field.GetValueSize() : 0});
  }
  return slot;
}

}  // namespace

std::vector<std::string> FrameWriter::DefaultColumns(const std::vector<std::string>& all) {
  const std::set<std::string> known(all.begin(), all.end());
  std::vector<std::string> chosen;
  std::ranges::copy_if(all, std::back_inserter(chosen), [&](const std::string& name) {
    for (std::size_t dot = name.find('.'); dot != std::string::npos; dot = name.find('.', dot + 1)) {
      if (known.contains(name.substr(0, dot))) return false;
    }
    return !name.starts_with('#') && !name.starts_with("R_rdf_");
  });
  return chosen;
}

std::string FrameWriter::FilterOn(const std::vector<std::string>& columns) {
  std::string code;
  for (const std::string& column : columns) code += Format("(void){}; ", column);
  return code + "return true;";
}

void FrameWriter::RequireNominal(std::vector<std::string> keys) {
  std::erase(keys, "nominal");
  if (keys.empty()) return;
  throw UsageError(
      Format("the frame has variations ({}), and only its nominal entries and values would be written; if that is "
             "meant, pass Variations::kNominalOnly, or in Python nominal_only=True",
             ListNames(keys, 10)));
}

FrameWriter::FrameWriter(File& file, const std::string& dataset, const std::vector<Column>& columns, unsigned slots)
    : dataset_(file.AddDataset(dataset, ModelOf(columns))) {
  const auto all = std::make_shared<std::vector<Slot>>();
  while (all->size() < slots) all->push_back(MakeSlot(dataset_));
  slots_ = all;

  static std::atomic<unsigned> writers = 0;
  const std::string prefix = Format("sheaf_{}_", writers++);
  const std::string first = Format("(void*){}, rdfslot_", static_cast<void*>(all.get()));
  steps_.push_back({.name = prefix + "begin", .expression = CallOf(BeginEntry, "void*, unsigned", first)});
  for (const Column& column : columns) {
    const std::string name = prefix + std::to_string(steps_.size());
    const std::string arguments = Format("(void*){}, (void*)std::addressof({}_value)", steps_.back().name, name);
    steps_.push_back({.column = column.name,
                      .alias = name + "_value",
                      .name = name,
                      .expression = CallOf(TakeValue, "void*, void*", arguments)});
  }
  steps_.push_back({.name = prefix + "end", .expression = CallOf(EndEntry, "void*", "(void*)" + steps_.back().name)});
}

void FrameWriter::AwaitLoop() const { dataset_.state_->session->SetAwaited(dataset_.GetName(), true); }

void FrameWriter::NoteLoopEnd() const { dataset_.state_->session->SetAwaited(dataset_.GetName(), false); }

}  // namespace sheaf
