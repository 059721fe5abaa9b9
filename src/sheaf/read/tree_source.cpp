// A TTree as a source. ROOT has no part in reading it.
#include <algorithm>

#include "sheaf/base/format.hpp"
#include "sheaf/read/digest.hpp"
#include "sheaf/read/opened_input.hpp"
#include "sheaf/read/source_backend.hpp"
#include "sheaf/rootio/envelopes.hpp"
#include "sheaf/rootio/schema.hpp"
#include "sheaf/trees/converter.hpp"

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

std::vector<std::string> NamesOfBranches(const trees::Tree& tree) {
  std::vector<std::string> names;
  std::set<std::string> taken;
  for (const trees::Branch& branch : tree.branches) taken.insert(branch.name);
  std::set<std::string> seen;
  for (const trees::Branch& branch : tree.branches) {
    std::string& name = names.emplace_back(branch.name);
    if (seen.insert(name).second) continue;
    // ROOT lets branches share a name.
    name = trees::FreeName(name, [&](const std::string& one) { return taken.insert(one).second; });
  }
  return names;
}

std::vector<const trees::Branch*> FindBranches(const trees::Tree& tree, const std::vector<std::string>& columns) {
  std::map<std::string, const trees::Branch*> byName;
  for (const std::string& name : NamesOfBranches(tree)) byName.emplace(name, &tree.branches[byName.size()]);
  std::vector<const trees::Branch*> branches;
  for (const std::string& column : columns) branches.push_back(byName.at(column));
  return branches;
}

class TreeSource final : public SourceBackend {
 public:
  TreeSource(const SourceName& name, std::shared_ptr<OpenedInput> input, const Key& key,
             const std::vector<std::string>& patterns)
      : SourceBackend(name),
        input_(std::move(input)),
        shared_(input_->OpenTree(key)),
        tree_(shared_->GetTree()),
        columns_(SelectColumns(NamesOfBranches(tree_), patterns)),
        converter_(*shared_, input_->GetContainer().Source(), FindBranches(tree_, columns_)) {}

  bool IsTree() const override { return true; }
  std::uint64_t Entries() const override { return tree_.entries; }
  const std::vector<std::string>& Columns() const override { return columns_; }
  Outline GetOutline() const override {
    Outline outline;
    outline.columns = NamesOfBranches(tree_);
    outline.weight = tree_.weight;
    outline.hasIndex = tree_.hasIndex;
    return outline;
  }

 protected:
  Schema DoMakeSchema(const std::string& name, const rootio::FillSettings& settings) const override {
    return {.header = rootio::MakePlainHeader(name, converter_.Top(), settings.compression != 0)};
  }

  void DoFeed(EntryRange range, const rootio::FillSettings& settings, PageReceiver& receiver,
              const Progress& progress) override {
    converter_.Feed(range.first, range.last, DoMakeSchema("unstored", settings).header, settings, receiver, progress);
  }

  ReadResult DoRead(EntryRange range, const Progress& progress) override {
    const rootio::FillSettings settings{.compression = 0, .clusterSize = 8 * kMiB, .pageSize = 256 * kKiB};
    const Bytes header = DoMakeSchema("unstored", settings).header;
    std::vector<std::string> fields;
    std::ranges::transform(converter_.Top().children, std::back_inserter(fields), &rootio::PlainField::name);
    DigestingReceiver receiver(*rootio::DecodeHeader(header), fields, rootio::CountColumns(header));
    const trees::BasketLoader& loader = converter_.Loader();
    const std::uint64_t before = loader.ReadBytes();
    const std::uint64_t cachedBefore = loader.CachedBytes();
    converter_.Feed(range.first, range.last, header, settings, receiver, progress);
    ReadResult result = receiver.Result();
    result.cacheBytes = loader.CachedBytes() - cachedBefore;
    result.sourceBytes = loader.ReadBytes() - before - result.cacheBytes;
    return result;
  }

 private:
  std::shared_ptr<OpenedInput> input_;
  std::shared_ptr<const trees::SharedTree> shared_;
  const trees::Tree& tree_;
  std::vector<std::string> columns_;
  trees::Converter converter_;
};

}  // namespace

std::unique_ptr<SourceBackend> OpenTree(const SourceName& name, std::shared_ptr<OpenedInput> input, const Key& key,
                                        const std::vector<std::string>& patterns) {
  return std::make_unique<TreeSource>(name, std::move(input), key, patterns);
}

}  // namespace sheaf
