#include "workloads/common/column_reader.hpp"

#include <TBranch.h>
#include <TFile.h>
#include <TKey.h>
#include <TLeaf.h>
#include <TTree.h>

#include <ROOT/RNTupleReader.hxx>

#include "sheaf/base/error.hpp"
#include "sheaf/base/format.hpp"
#include "sheaf/base/text.hpp"
#include "sheaf/base/url.hpp"
#include "sheaf/inputs.hpp"
#include "sheaf/route.hpp"

namespace sheaf::workloads {

class ColumnReader::Columns {
 public:
  virtual ~Columns() = default;
  virtual void Load(std::uint64_t entry, std::size_t firstColumn, std::size_t lastColumn) = 0;
};

namespace {

class NTupleColumns final : public ColumnReader::Columns {
 public:
  NTupleColumns(const std::string& name, const std::string& dataset, const BoundColumns& columns)
      : reader_(ROOT::RNTupleReader::Open(dataset, name)) {
    for (const BoundColumn& column : columns) {
      try {
        views_.push_back(reader_->GetView(column.name, column.Address(), column.TypeName()));
      } catch (const ROOT::RException& error) {
        throw Error(Format("'{}' cannot be read as {}: {}", column.name, column.TypeName(), Describe(error)));
      }
    }
  }

  void Load(std::uint64_t entry, std::size_t firstColumn, std::size_t lastColumn) override {
    for (std::size_t i = firstColumn; i < lastColumn; ++i) views_[i](entry);
  }

 private:
  std::unique_ptr<ROOT::RNTupleReader> reader_;
  std::vector<ROOT::RNTupleView<void>> views_;
};

class TreeColumns final : public ColumnReader::Columns {
 public:
  TreeColumns(std::unique_ptr<TFile> file, const std::string& dataset, const BoundColumns& columns, Long64_t first,
              Long64_t last)
      : file_(std::move(file)), tree_(file_->Get<TTree>(dataset.c_str())), columns_(columns) {
    if (tree_ == nullptr) throw Error(Format("ROOT cannot read the tree '{}'", dataset));
    tree_->SetCacheSize(32 * kMiB);
    tree_->SetCacheEntryRange(first, last);
    for (const BoundColumn& column : columns) {
      const TLeaf* leaf = tree_->GetLeaf(column.name);
      if (leaf == nullptr || leaf->GetLeafCount() == nullptr || leaf->GetBranch()->IsA() != TBranch::Class()) {
        throw Error(Format("the branch '{}' is not a counted array; convert the tree with 'sheaf copy'", column.name));
      }
      leaves_.push_back(leaf);
      tree_->AddBranchToCache(leaf->GetBranch());
      tree_->AddBranchToCache(leaf->GetLeafCount()->GetBranch());
    }
    tree_->StopCacheLearningPhase();
  }

  void Load(std::uint64_t entry, std::size_t firstColumn, std::size_t lastColumn) override {
    const auto index = static_cast<Long64_t>(entry);
    tree_->LoadTree(index);
    for (std::size_t i = firstColumn; i < lastColumn; ++i) {
      const TLeaf& leaf = *leaves_[i];
      const TLeaf& counter = *leaf.GetLeafCount();
      TBranch& counts = *counter.GetBranch();
      const bool isRead =
          (counts.GetReadEntry() == index || counts.GetEntry(index) > 0) && leaf.GetBranch()->GetEntry(index) >= 0;
      const Long64_t size = counter.GetValueLong64();
      // ROOT does not say whether the storage failed or the data is damaged.
      if (!isRead) throw Error(Format("entry {} of branch '{}' cannot be loaded", entry, leaf.GetName()));
      if (size < 0 || size > counter.GetMaximum()) {
        throw Error(Format("entry {} of branch '{}' is damaged", entry, leaf.GetName()));
      }
      std::visit([&](auto* value) { Convert(leaf, static_cast<int>(size), *value); }, columns_[i].value);
    }
  }

 private:
  /// Through double, as the versions of NanoAOD differ in the widths of their integers.
  template <typename T>
  static void Convert(const TLeaf& leaf, int size, std::vector<T>& values) {
    values.resize(size);
    for (int i = 0; i < size; ++i) values[i] = static_cast<T>(leaf.GetValue(i));
  }
  template <typename T>
  static void Convert(const TLeaf& leaf, int /*size*/, T& /*value*/) {
    throw Error(Format("the branch '{}' is an array, and must be one value", leaf.GetName()));
  }

  std::unique_ptr<TFile> file_;
  TTree* tree_;  ///< Owned by the file.
  BoundColumns columns_;
  std::vector<const TLeaf*> leaves_;
};

/// Null if ROOT cannot open the file.
std::unique_ptr<ColumnReader::Columns> Open(const std::string& name, const std::string& dataset,
                                            const BoundColumns& columns, std::uint64_t first, std::uint64_t last) {
  const TDirectory::TContext keepsCurrentDirectory;
  std::unique_ptr<TFile> file(TFile::Open(name.c_str(), "READ_WITHOUT_GLOBALREGISTRATION"));
  if (file == nullptr || file->IsZombie()) return nullptr;
  const TKey* key = file->GetKey(dataset.c_str());
  if (key != nullptr && std::string_view(key->GetClassName()) == "ROOT::RNTuple") {
    return std::make_unique<NTupleColumns>(name, dataset, columns);
  }
  return std::make_unique<TreeColumns>(std::move(file), dataset, columns, first, last);
}

}  // namespace

ColumnReader::ColumnReader(const std::string& url, const std::string& version, const ReadOptions& options,
                           const std::string& dataset, const BoundColumns& columns, std::uint64_t first,
                           std::uint64_t last)
    : url_(Redact(url)), route_(RouteToVersion(url, options, version)) {
  try {
    columns_ = Open(route_, dataset, columns, first, last);
  } catch (const std::exception& error) {
    Fail(Describe(error));
  }
  if (columns_) return;
  // ROOT does not say why, so this throws the cause.
  ReadOptions untraced = options;
  untraced.trace.clear();
  const Inputs inputs(untraced);
  inputs.RequireVersion(url, version);
  inputs.ListContents(url);
  Fail("ROOT cannot open it");
}

ColumnReader::~ColumnReader() = default;

void ColumnReader::Load(std::uint64_t entry, std::size_t firstColumn, std::size_t lastColumn) {
  try {
    columns_->Load(entry, firstColumn, lastColumn);
  } catch (const std::exception& error) {
    Fail(Describe(error));
  }
}

void ColumnReader::Fail(std::string cause) const {
  if (const auto at = cause.find(route_); at != std::string::npos) cause.replace(at, route_.size(), url_);
  throw Error(Format("cannot read '{}': {}", url_, cause));
}

}  // namespace sheaf::workloads
