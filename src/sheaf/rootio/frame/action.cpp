// An action of RDataFrame that reads columns by address, whatever their types, so that nothing is compiled for them.
#include <TInterpreter.h>

#include <ROOT/RDF/ColumnReaderUtils.hxx>
#include <ROOT/RDF/GraphUtils.hxx>
#include <ROOT/RDF/RActionBase.hxx>
#include <ROOT/RDF/RDSColumnReader.hxx>
#include <algorithm>
#include <deque>
#include <exception>

#include "sheaf/base/error.hpp"
#include "sheaf/base/format.hpp"
#include "sheaf/rootio/frame/node.hpp"
#include "sheaf/rootio/plugins.hpp"

namespace sheaf::rootio {
namespace {

namespace rdf = ROOT::Internal::RDF;
using ROOT::Detail::RDF::RColumnReaderBase;
using ROOT::Detail::RDF::RLoopManager;
using ROOT::Detail::RDF::RNodeBase;

constexpr const char* kNominal = "nominal";

const std::type_info& TypeOf(const FrameColumn& column) {
  try {
    return rdf::TypeName2TypeID(column.type);
  } catch (const std::runtime_error&) {  // It knows only types that have a dictionary.
    const auto address = gInterpreter->Calc(Format("&typeid({})", column.type).c_str());
    if (address == 0) throw UsageError(Format("column '{}' has the unknown type {}", column.name, column.type));
    return *reinterpret_cast<const std::type_info*>(address);  // NOLINT(performance-no-int-to-ptr)
  }
}

/// ROOT's typed way to the readers of older kinds of source leads here.
struct SourceAccess : ROOT::RDF::RDataSource {
  static constexpr auto kPointersTo = &SourceAccess::GetColumnReadersImpl;
};

void AddSourceReaders(RLoopManager& loop, const std::string& column, const std::type_info& type) {
  if (loop.HasDataSourceColumnReaders(column, type)) return;
  ROOT::RDF::RDataSource& source = *loop.GetDataSource();
  const std::vector<void*> pointers = (source.*SourceAccess::kPointersTo)(column, type);
  std::vector<std::unique_ptr<RColumnReaderBase>> readers;
  for (unsigned slot = 0; slot < loop.GetNSlots(); ++slot) {
    readers.push_back(pointers.empty() ? rdf::CreateColumnReader(source, slot, column, type, nullptr)
                                       : std::make_unique<rdf::RDSColumnReader<char>>(pointers[slot]));
  }
  loop.AddDataSourceColumnReaders(column, std::move(readers), type);
}

std::vector<std::string> ResolvedNames(const Node& node, const FrameSelection& selection) {
  std::vector<std::string> names;
  for (const FrameColumn& column : selection.columns) names.push_back(node.Resolve(column.name));
  return names;
}

/// A *case* is the nominal one, number 0, or a variation.
class Action final : public rdf::RActionBase {
 public:
  Action(Node& node, const FrameSelection& selection, std::shared_ptr<FrameReceiver> receiver,
         std::shared_ptr<ULong64_t> total)
      : RActionBase(&node.Loop(), ResolvedNames(node, selection), node.Columns(), node.Filter()->GetVariations()),
        filters_{node.Filter()},
        slots_(GetNSlots()),
        receiver_(std::move(receiver)),
        total_(std::move(total)) {
    if (!selection.variations.empty()) fLoopManager->Jit();  // Only compiled nodes can be varied.
    for (const std::string& variation : selection.variations) {
      const bool isVaried = rdf::IsStrInVec(variation, node.Filter()->GetVariations());
      filters_.push_back(isVaried ? node.Filter()->GetVariedFilter(variation) : node.Filter());
    }
    for (std::size_t i = 0; i < selection.columns.size(); ++i) {
      AddValues(fColumnNames[i], selection.columns[i], selection.variations);
    }
    fLoopManager->Register(this);
  }
  Action(const Action&) = delete;
  Action& operator=(const Action&) = delete;
  ~Action() override { fLoopManager->Deregister(this); }

  void InitSlot(TTreeReader* tree, unsigned index) override {
    Slot& slot = slots_[index];
    slot.readers.clear();
    for (const Value& value : values_) {
      RColumnReaderBase* own = GetColRegister().GetReaderUnchecked(index, value.column, value.variation);
      slot.readers.push_back(rdf::GetColumnReader(index, own, *fLoopManager, tree, value.column, *value.type));
    }
    slot.passes.resize(filters_.size());
    slot.addresses.resize(values_.size());
    if (filters_.size() == 1) return;
    for (bool& passes : slot.passes) slot.addresses.push_back(&passes);
  }

  void Run(unsigned index, Long64_t entry) override {
    Slot& slot = slots_[index];
    std::size_t passing = 0;
    for (std::size_t i = 0; i < filters_.size(); ++i) {
      slot.passes[i] = filters_[i]->CheckFilters(index, entry);
      passing += slot.passes[i] ? 1 : 0;
    }
    if (passing == 0) return;
    // A definition may rely on the filters before it, so it is not asked for a case that fails them.
    const bool passAll = passing == filters_.size();
    const auto passes = [&](std::size_t which) { return slot.passes[which]; };
    for (std::size_t i = 0; i < values_.size(); ++i) {
      const bool isUsed = passAll || std::ranges::any_of(values_[i].cases, passes);
      slot.addresses[i] = isUsed && slot.readers[i] != nullptr ? slot.readers[i]->TryGet<void>(entry) : nullptr;
      if (isUsed && slot.addresses[i] == nullptr) RefuseMissing(values_[i], entry);
    }
    try {
      receiver_->Fill(index, slot.addresses);
    } catch (const sheaf::Error&) {
      RethrowForAnyCaller();
    }
    ++slot.entries;
  }

  void Initialize() override { exceptionsBefore_ = std::uncaught_exceptions(); }

  /// ROOT calls this from a destructor, also when the loop has thrown. So a failure is kept for the result.
  void Finalize() override {
    for (const Slot& slot : slots_) *total_ += slot.entries;
    SetHasRun();
    const bool isComplete = std::uncaught_exceptions() == exceptionsBefore_;
    if (!isComplete) failure_ = "the event loop of this snapshot has failed";
    try {
      receiver_->EndLoop(isComplete);
    } catch (const std::exception& error) {
      PrintWarning(failure_ = Describe(error));  // Nobody may ask for the result.
    }
  }

  /// Each use of the result asks this first.
  bool HasRun() const override {
    if (!failure_.empty()) throw std::runtime_error(failure_);
    return RActionBase::HasRun();
  }

  void TriggerChildrenCount() override {
    for (const auto& filter : filters_) filter->IncrChildrenCount();
  }

  std::shared_ptr<rdf::GraphDrawing::GraphNode> GetGraph(
      std::unordered_map<void*, std::shared_ptr<rdf::GraphDrawing::GraphNode>>& visited) override {
    using enum rdf::GraphDrawing::ENodeType;
    const auto above = filters_.front()->GetGraph(visited);
    auto drawn = std::make_shared<rdf::GraphDrawing::GraphNode>("sheaf::Snapshot", visited.size(),
                                                                RActionBase::HasRun() ? kUsedAction : kAction);
    visited[this] = drawn;
    rdf::GraphDrawing::AddDefinesToGraph(drawn, GetColRegister(), above->GetDefinedColumns(), visited)
        ->SetPrevNode(above);
    return drawn;
  }

  void FinalizeSlot(unsigned /*index*/) override {}
  ROOT::RDF::SampleCallback_t GetSampleCallback() override { return {}; }
  void* PartialUpdate(unsigned index) override { return &slots_[index].entries; }
  std::unique_ptr<ROOT::Detail::RDF::RMergeableValueBase> GetMergeableValue() const override { RefuseCopy(); }
  std::unique_ptr<RActionBase> MakeVariedAction(std::vector<void*>&& /*results*/) override { RefuseCopy(); }
  std::unique_ptr<RActionBase> CloneAction(void* /*result*/) override { RefuseCopy(); }

 private:
  struct Value {
    std::string column;
    std::string variation;
    const std::type_info* type = nullptr;
    std::vector<std::size_t> cases;  ///< In which the column has this value.
  };

  /// Each has cache lines of its own, as its thread writes to it for every entry.
  struct alignas(64) Slot {
    std::vector<RColumnReaderBase*> readers;
    std::vector<void*> addresses;
    std::deque<bool> passes;
    ULong64_t entries = 0;
  };

  void AddValues(const std::string& name, const FrameColumn& column, const std::vector<std::string>& variations) {
    const std::type_info* type = &typeid(void);  // A definition needs none.
    if (auto* define = GetColRegister().GetDefine(name)) {
      if (!column.variations.empty()) define->MakeVariations(variations);
    } else {
      AddSourceReaders(*fLoopManager, name, *(type = &TypeOf(column)));
    }
    const std::size_t nominal = values_.size();
    values_.push_back({.column = name, .variation = kNominal, .type = type, .cases = {0}});
    for (std::size_t i = 0; i < variations.size(); ++i) {
      if (rdf::IsStrInVec(variations[i], column.variations)) {
        values_.push_back({.column = name, .variation = variations[i], .type = type, .cases = {i + 1}});
      } else {
        values_[nominal].cases.push_back(i + 1);
      }
    }
  }

  [[noreturn]] static void RefuseMissing(const Value& value, Long64_t entry) {
    throw std::out_of_range(
        Format("column '{}' has no value in entry {}; give it one with DefaultValueFor, or drop the entry with "
               "FilterAvailable",
               value.column, entry));
  }
  [[noreturn]] static void RefuseCopy() {
    throw std::logic_error("a snapshot cannot be copied or varied; it writes variations itself if it is asked to");
  }

  std::vector<std::shared_ptr<RNodeBase>> filters_;  ///< By case.
  std::vector<Value> values_;
  std::vector<Slot> slots_;
  std::shared_ptr<FrameReceiver> receiver_;
  std::shared_ptr<ULong64_t> total_;
  int exceptionsBefore_ = 0;
  std::string failure_;
};

unsigned CountSlots(void* node) { return Node(node).GetNSlots(); }

void Book(void* node, const FrameSelection& selection, std::shared_ptr<FrameReceiver> receiver, void* result) {
  Node frame(node);
  const auto total = std::make_shared<ULong64_t>(0);
  *static_cast<ROOT::RDF::RResultPtr<ULong64_t>*>(result) = ROOT::Detail::RDF::MakeResultPtr(
      total, frame.Loop(), std::make_shared<Action>(frame, selection, std::move(receiver), total));
}

}  // namespace

// NOLINTNEXTLINE(readability-identifier-naming)
extern "C" const FrameModule sheaf_frame_module{.countSlots = CountSlots, .select = SelectColumns, .book = Book};

}  // namespace sheaf::rootio
