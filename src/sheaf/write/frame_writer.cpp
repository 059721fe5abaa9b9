#include "sheaf/frame_writer.hpp"

#include <ROOT/REntry.hxx>
#include <ROOT/RNTupleModel.hxx>
#include <algorithm>
#include <map>
#include <optional>

#include "sheaf/base/format.hpp"
#include "sheaf/base/text.hpp"
#include "sheaf/rootio/frame_module.hpp"
#include "sheaf/write/writer_core.hpp"

namespace sheaf {
namespace {

/// Binds the frame's own values to an entry, so none is copied.
class SlotFiller {
 public:
  explicit SlotFiller(const Dataset& dataset) : writer_(dataset.CreateWriter()), entry_(writer_.CreateEntry()) {
    for (const auto& value : *entry_) {
      tokens_.push_back(entry_->GetToken(value.GetField().GetFieldName()));
      zeros_.push_back(value.GetPtr<void>());
    }
    bound_.resize(tokens_.size());
  }

  void Fill(std::span<void* const> values) {
    if (!std::ranges::equal(values, bound_)) Bind(values);
    writer_.Fill(*entry_);
    writer_.ThrowIfFailed();  // Or the event loop would run to its end for nothing.
  }

 private:
  void Bind(std::span<void* const> values) {
    for (std::size_t i = 0; i < values.size(); ++i) {
      if (values[i] == bound_[i]) continue;
      entry_->BindRawPtr(tokens_[i], values[i] == nullptr ? zeros_[i].get() : values[i]);
      bound_[i] = values[i];
    }
  }

  Writer writer_;
  std::unique_ptr<ROOT::REntry> entry_;
  std::vector<ROOT::RFieldToken> tokens_;
  std::vector<std::shared_ptr<void>> zeros_;
  std::vector<void*> bound_;
};

class FrameFiller final : public rootio::FrameReceiver {
 public:
  FrameFiller(Dataset dataset, unsigned slots, std::function<void(bool)> afterLoop)
      : afterLoop_(std::move(afterLoop)), dataset_(std::move(dataset)), slots_(slots) {}

  void Fill(unsigned slot, std::span<void* const> values) override {
    if (!slots_[slot]) slots_[slot] = std::make_unique<SlotFiller>(dataset_);
    slots_[slot]->Fill(values);
  }
  void EndLoop(bool isComplete) override { afterLoop_(isComplete); }

 private:
  std::function<void(bool)> afterLoop_;  ///< It may own the file, so it goes last.
  Dataset dataset_;
  std::vector<std::unique_ptr<SlotFiller>> slots_;
};

void DropVariations(rootio::FrameSelection& selection, Variations variations) {
  if (variations == Variations::kRefuse && !selection.variations.empty()) {
    throw UsageError(
        Format("the frame has variations ({}); write them with Variations::kAll (Python: variations=True), or only its "
               "nominal entries and values with Variations::kNominalOnly (nominal_only=True)",
               ListNames(selection.variations, 10)));
  }
  selection.variations.clear();
  for (rootio::FrameColumn& column : selection.columns) column.variations.clear();
}

/// A counter of an RNTuple is written as the number that it holds, and a tree's packed floats as they are in memory.
std::string WritableType(std::string type) {
  constexpr std::string_view kCounter = "ROOT::RNTupleCardinality<";
  if (type.starts_with(kCounter)) return type.substr(kCounter.size(), type.size() - kCounter.size() - 1);
  using Names = std::pair<std::string_view, std::string_view>;
  for (const auto& [packed, plain] : {Names("Float16_t", "float"), Names("Double32_t", "double")}) {
    for (std::size_t at = type.find(packed); at != std::string::npos; at = type.find(packed, at + 1)) {
      if (at == 0 || std::string_view("<, ").find(type[at - 1]) != std::string::npos)
        type.replace(at, packed.size(), plain);
    }
  }
  return type;
}

std::unique_ptr<ROOT::RNTupleModel> ModelOf(const rootio::FrameSelection& selection) {
  if (selection.columns.empty()) throw UsageError("the frame has no column to write");
  auto model = ROOT::RNTupleModel::CreateBare();
  std::map<std::string, std::string> taken;
  const auto add = [&](const std::string& name, const std::string& type) {
    std::string field = ToFieldName(name);
    std::ranges::replace(field, ':', '_');
    if (const auto [other, isNew] = taken.emplace(field, name); !isNew) {
      throw UsageError(Format("the columns '{}' and '{}' would both be written as '{}'", other->second, name, field));
    }
    try {
      model->AddField(ROOT::RFieldBase::Create(field, WritableType(type)).Unwrap());
    } catch (const std::exception& error) {
      throw UsageError(Format("column '{}' of type {} cannot be written: {}", name, type, Describe(error)));
    }
  };
  for (const auto& [name, type, variations] : selection.columns) {
    add(name, type);
    for (const std::string& variation : variations) add(Format("{}__{}", name, variation), type);
  }
  if (!selection.variations.empty()) add("selected__nominal", "bool");
  for (const std::string& variation : selection.variations) add("selected__" + variation, "bool");
  return model;
}

}  // namespace

void FrameWriter::Book(void* node, File& file, const Request& request, void* result) {
  const rootio::FrameModule& frames = rootio::LoadFrameModule();
  rootio::FrameSelection selection = frames.select(node, request.columns);
  if (request.variations != Variations::kAll) DropVariations(selection, request.variations);
  const Dataset dataset = file.AddDataset(request.dataset, ModelOf(selection));

  // Until the loop has run to its end, the file refuses to commit, as the dataset would lack its entries.
  dataset.state_->session->SetAwaited(dataset.GetName(), true);
  const auto afterLoop = [dataset, next = request.afterLoop](bool isComplete) {
    dataset.state_->session->SetAwaited(dataset.GetName(), !isComplete);
    if (next) next(isComplete);
  };
  frames.book(node, selection, std::make_shared<FrameFiller>(dataset, frames.countSlots(node), afterLoop), result);
}

}  // namespace sheaf
