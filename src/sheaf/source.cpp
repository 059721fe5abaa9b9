#include "sheaf/source.hpp"

#include <TFile.h>

#include <algorithm>
#include <format>

#include "sheaf/format/container.hpp"
#include "sheaf/input/source_backend.hpp"
#include "sheaf/rootio/envelopes.hpp"
#include "sheaf/rootio/objects.hpp"
#include "sheaf/rootio/schema.hpp"
#include "sheaf/storage/input_file.hpp"

namespace sheaf {
namespace {

std::unique_ptr<Container> OpenContainer(const std::string& path) {
  const auto source = OpenInput(path);
  try {
    return std::make_unique<Container>(source);
  } catch (const Error& error) {
    throw Error(std::format("cannot read '{}': {}", path, error.what()));
  }
}

bool IsDataset(const Key& key) { return key.className == rootio::kAnchorClass || rootio::IsTreeClass(key.className); }

Contents List(const Container& container) {
  Contents contents;
  for (const ListedKey& listed : container.Keys()) {
    if (listed.isNewest) (IsDataset(listed.key) ? contents.datasets : contents.objects).push_back(listed.path);
  }
  return contents;
}

}  // namespace

Contents ListContents(const std::string& path) { return List(*OpenContainer(path)); }

std::unique_ptr<TFile> OpenForObjects(const std::string& path, const std::vector<std::string>& objects) {
  const auto container = OpenContainer(path);
  for (const ListedKey& listed : container->Keys()) {
    if (std::ranges::count(objects, listed.path) == 0) continue;
    SourceName{.path = path, .dataset = listed.path}.Explain([&] { container->CheckObject(listed.key); });
  }
  return OpenRootFile(path);
}

Source Source::Open(const std::string& path, const std::string& dataset, const std::vector<std::string>& columns) {
  auto container = OpenContainer(path);
  const auto listed = std::ranges::find_if(container->Keys(), [&](const ListedKey& candidate) {
    return candidate.path == dataset && candidate.isNewest && IsDataset(candidate.key);
  });
  if (listed == container->Keys().end()) {
    throw Error(std::format("'{}' has no dataset '{}'; its datasets are {}", path, dataset,
                            ListNames(List(*container).datasets)));
  }
  const SourceName name{.path = path, .dataset = dataset};
  const Key key = listed->key;
  return Source(name.Explain([&] {
    return key.className == rootio::kAnchorClass ? OpenNTuple(name, std::move(container), key, columns)
                                                 : OpenTree(name, *container, key, columns);
  }));
}

Source::Source(std::unique_ptr<SourceBackend> backend) : backend_(std::move(backend)) {}
Source::Source(Source&& other) noexcept = default;
Source& Source::operator=(Source&& other) noexcept = default;
Source::~Source() = default;

std::uint64_t Source::GetEntries() const { return backend_->Entries(); }

const std::vector<std::string>& Source::GetColumns() const { return backend_->Columns(); }

bool Source::IsTree() const { return backend_->IsTree(); }

std::vector<std::string> Source::DescribeSchema(std::uint32_t compression) const {
  const rootio::FillSettings settings{.compression = compression, .clusterSize = kMiB, .pageSize = kMiB};
  return rootio::DescribeSchema(backend_->MakeSchema("unstored", settings).header);
}

ReadResult Source::Read(std::uint64_t first, std::uint64_t last, const Progress& progress) {
  return backend_->Read({.first = first, .last = last}, progress);
}

}  // namespace sheaf
