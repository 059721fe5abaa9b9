// A TTree as a source. ROOT reads its entries, and an EntryFiller turns them into pages.
#include <TBranch.h>
#include <TTree.h>

#include <ROOT/RNTupleModel.hxx>
#include <ROOT/RNTupleWriter.hxx>
#include <algorithm>

#include "sheaf/base/format.hpp"
#include "sheaf/base/suspect.hpp"
#include "sheaf/fill/entry_filler.hpp"
#include "sheaf/format/healing.hpp"
#include "sheaf/read/branch_converter.hpp"
#include "sheaf/read/digest.hpp"
#include "sheaf/read/opened_input.hpp"
#include "sheaf/read/source_backend.hpp"
#include "sheaf/rootio/columnar_schema.hpp"
#include "sheaf/rootio/schema.hpp"
#include "sheaf/rootio/source_file.hpp"
#include "sheaf/rootio/trees.hpp"

namespace sheaf {
namespace {

/// Digests uncompressed clusters instead of storing them, so that a tree and its copy share one digest function.
class DigestingReceiver final : public PageReceiver {
 public:
  DigestingReceiver(const ROOT::RNTupleDescriptor& schema, const std::vector<std::string>& fields, std::size_t columns)
      : digester_(schema, fields), slots_(columns), cluster_(columns) {
    for (std::size_t slot = 0; slot < digester_.Columns().size(); ++slot) slots_.at(digester_.Columns()[slot]) = slot;
  }

  std::span<char> BeginPage(std::size_t packedSize) override { return page_ = arena_.Reserve(packedSize); }
  void EndPage(std::uint32_t column, std::uint32_t elements) override {
    arena_.Keep(page_.size());
    bytes_ += page_.size();
    cluster_[slots_[column]].pages.push_back({.span = {.offset = 0, .length = page_.size()},
                                              .bytes = {page_.data(), page_.size()},
                                              .elements = elements,
                                              .packedSize = page_.size()});
  }
  void AddCompressedPage(std::uint32_t /*column*/, std::uint32_t /*elements*/, ByteView /*bytes*/,
                         std::size_t /*packedSize*/) override {
    throw Error("a tree yields no compressed pages");
  }
  void SuppressColumn(std::uint32_t column) override { cluster_[slots_[column]].suppressed = true; }
  std::uint64_t EndCluster(std::uint64_t entries, const TypeSet& /*streamedTypes*/) override {
    result_.digest += digester_.Digest(cluster_, entries);
    result_.entries += entries;
    std::ranges::fill(cluster_, StoredColumn());
    arena_.Clear();
    return std::exchange(bytes_, 0);
  }

  const ReadResult& Result() const { return result_; }

 private:
  Digester digester_;
  std::vector<std::size_t> slots_;
  std::vector<StoredColumn> cluster_;
  Arena arena_;
  std::span<char> page_;
  std::uint64_t bytes_ = 0;
  ReadResult result_;
};

class TreeSource final : public SourceBackend {
 public:
  TreeSource(const SourceName& name, std::shared_ptr<OpenedInput> input, const std::vector<std::string>& patterns)
      : SourceBackend(name),
        input_(std::move(input)),
        file_(input_->TakeRootFile()),
        tree_(file_->Get<TTree>(name.dataset.c_str())) {
    if (tree_ == nullptr || file_->Failure()) throw Error(file_->Failure().value_or("ROOT cannot read the tree"));
    rootio::DropFriends(*tree_);
    tree_->SetImplicitMT(false);
    std::map<std::string, TBranch*> branches;
    std::vector<std::string> names;
    for (TObject* branch : *tree_->GetListOfBranches()) {
      if (!branches.emplace(names.emplace_back(branch->GetName()), dynamic_cast<TBranch*>(branch)).second) {
        throw Error(Format("two of its branches are named '{}'", branch->GetName()));
      }
    }
    columns_ = SelectColumns(names, patterns);

    model_->SetDescription(tree_->GetTitle());
    std::vector<std::string> refusals;
    for (const std::string& column : columns_) {
      try {
        Add(*branches.at(column));
      } catch (const std::exception& error) {
        refusals.push_back(Format("'{}' ({})", column, Describe(error)));
      }
    }
    if (!refusals.empty()) {
      throw Error(Format("these branches cannot be converted: {}; leave them out with --columns or --dataset",
                         ListNames(refusals, 10)));
    }
    model_->Freeze();
  }
  TreeSource(const TreeSource&) = delete;
  TreeSource& operator=(const TreeSource&) = delete;
  ~TreeSource() override {
    delete tree_;
    input_->PutBack(std::move(file_));
  }

  bool IsTree() const override { return true; }
  std::uint64_t Entries() const override { return tree_->GetEntries(); }
  const std::vector<std::string>& Columns() const override { return columns_; }

 protected:
  Schema DoMakeSchema(const std::string& name, const rootio::FillSettings& settings) const override {
    return rootio::MakeSchema(name, *model_, settings);
  }

  void DoFeed(EntryRange range, const rootio::FillSettings& settings, PageReceiver& receiver,
              const Progress& progress) override {
    constexpr std::uint64_t kEntriesPerReport = 64;
    if (range.first == range.last) return;
    Prefetch(range);
    PageBuilder builder(rootio::CodingsOf(rootio::MakeSchema("unstored", *model_, settings).header), settings,
                        receiver);
    EntryFiller filler(*model_, settings, builder);
    const auto entry = filler.Model().CreateEntry();
    std::vector<Binding> bindings;
    for (const Column& column : converted_) {
      const auto value = entry->GetPtr<void>(column.field);
      bindings.push_back({.token = entry->GetToken(column.field), .own = value, .bound = value.get()});
    }

    for (std::uint64_t next = range.first; next < range.last;) {
      const std::uint64_t count = std::min(kEntriesPerReport, range.last - next);
      for (const std::uint64_t end = next + count; next < end; ++next) {
        Load(static_cast<Long64_t>(next), bindings, *entry);
        filler.Fill(*entry);
      }
      if (!progress(count)) break;
    }
    filler.EndCluster();
  }

  ReadResult DoRead(EntryRange range, const Progress& progress) override {
    const rootio::FillSettings settings{.compression = 0, .clusterSize = 8 * kMiB, .pageSize = 256 * kKiB};
    const Bytes header = DoMakeSchema("unstored", settings).header;
    std::vector<std::string> fields;
    std::ranges::transform(converted_, std::back_inserter(fields), &Column::field);
    DigestingReceiver receiver(*rootio::DecodeHeader(header), fields, rootio::CountColumns(header));
    const Long64_t before = file_->GetBytesRead();
    const std::uint64_t cachedBefore = file_->CachedBytes();
    DoFeed(range, settings, receiver, progress);
    ReadResult result = receiver.Result();
    result.cacheBytes = file_->CachedBytes() - cachedBefore;
    result.sourceBytes = file_->GetBytesRead() - before - result.cacheBytes;
    return result;
  }

 private:
  struct Column {
    TBranch* branch;
    TBranch* counter;  ///< Of its array, if that is another branch.
    std::string field;
    std::function<void*(void*)> fetch;
  };
  struct Binding {
    ROOT::RFieldToken token;
    std::shared_ptr<void> own;  ///< The value that the entry was created with.
    void* bound;
  };

  void Add(TBranch& branch) {
    if (rootio::IsInAnotherFile(branch)) throw Error("its baskets are in another file");
    if (branch.GetEntries() != tree_->GetEntries()) {
      throw Error(Format("it has {} of the tree's {} entries", branch.GetEntries(), tree_->GetEntries()));
    }
    BranchConverter converter = ConvertBranch(branch);
    converted_.push_back({.branch = &branch,
                          .counter = rootio::CounterOf(branch),
                          .field = converter.field->GetFieldName(),
                          .fetch = std::move(converter.fetch)});
    converter.field->SetDescription(branch.GetTitle());
    model_->AddField(std::move(converter.field));
  }

  void Prefetch(EntryRange range) {
    end_ = range.last;
    if (tree_->SetCacheSize(32 * kMiB) != 0) return;
    tree_->SetCacheEntryRange(static_cast<Long64_t>(range.first), static_cast<Long64_t>(range.last));
    for (const Column& column : converted_) tree_->AddBranchToCache(column.branch, true);
    tree_->StopCacheLearningPhase();
  }

  /// Returns whether its baskets are sound.
  bool ReadEntry(TBranch& branch, Long64_t index, TBranch* counter) {
    // ROOT does not pass on the failure of a branch that it reads on the way, such as an array's counter.
    const bool isCounted = counter == nullptr || counter->GetReadEntry() == index || counter->GetEntry(index, 1) >= 0;
    const bool isRead = isCounted && branch.GetEntry(index, 1) >= 0;
    if (const auto& failure = file_->Failure()) throw Error(*failure);
    return isRead;
  }

  /// Returns whether the entry may be read with more luck.
  bool DistrustBaskets(TBranch& branch, Long64_t index) {
    bool mayDiffer = false;
    for (const Span& basket : rootio::ForgetBaskets(branch, index)) {
      mayDiffer |= input_->GetContainer().Source().Distrust(basket);
    }
    tree_->SetCacheSize(0);  // ROOT's own cache holds them too.
    Prefetch({.first = static_cast<std::uint64_t>(index), .last = end_});
    return mayDiffer;
  }

  void Load(Long64_t index, std::vector<Binding>& bindings, ROOT::REntry& entry) {
    tree_->LoadTree(index);
    for (std::size_t i = 0; i < converted_.size(); ++i) {
      const Column& column = converted_[i];
      try {
        for (int reading = 1; !ReadEntry(*column.branch, index, column.counter); ++reading) {
          if (!DistrustBaskets(*column.branch, index) || reading == kMostReadings) throw Error("its data is damaged");
        }
        void* value = column.fetch(bindings[i].own.get());
        if (value != bindings[i].bound) entry.BindRawPtr(bindings[i].token, bindings[i].bound = value);
      } catch (const Error& error) {
        throw Error(Format("entry {} of branch '{}': {}", index, column.branch->GetName(), error.what()));
      }
    }
  }

  std::shared_ptr<OpenedInput> input_;
  std::vector<Column> converted_;  ///< Before the file, whose tree points into it until it is destroyed.
  std::unique_ptr<rootio::SourceFile> file_;
  TTree* tree_;            ///< Owned by the file.
  std::uint64_t end_ = 0;  ///< Of the entries that are prefetched.
  std::vector<std::string> columns_;
  std::unique_ptr<ROOT::RNTupleModel> model_ = ROOT::RNTupleModel::CreateBare();
};

}  // namespace

std::unique_ptr<SourceBackend> OpenTree(const SourceName& name, std::shared_ptr<OpenedInput> input, const Key& key,
                                        const std::vector<std::string>& patterns) {
  NoteSuspect(name.path, name.dataset);
  input->CheckObject(key);
  return std::make_unique<TreeSource>(name, std::move(input), patterns);
}

}  // namespace sheaf
