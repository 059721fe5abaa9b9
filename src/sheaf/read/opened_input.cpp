#include "sheaf/read/opened_input.hpp"

#include "sheaf/base/format.hpp"
#include "sheaf/base/per_process.hpp"
#include "sheaf/format/healing.hpp"
#include "sheaf/rootio/envelopes.hpp"
#include "sheaf/rootio/objects.hpp"
#include "sheaf/rootio/source_file.hpp"
#include "sheaf/rootio/trees.hpp"

namespace sheaf {

OpenedInput::OpenedInput(std::shared_ptr<const ByteSource> source, ReadAhead ahead)
    : container_(std::move(source), true), ahead_(ahead) {
  std::map<std::string, bool> holdsEntries{{rootio::kAnchorClass, true}};  // By class.
  for (const ListedKey& listed : container_.Keys()) {
    if (!listed.isNewest) continue;
    const std::string& type = listed.key.className;
    if (!holdsEntries.contains(type)) holdsEntries[type] = IsTree(type);
    if (!holdsEntries[type]) {
      contents_.objects.push_back(listed.path);
    } else if (datasets_.emplace(listed.path, &listed.key).second) {
      contents_.datasets.push_back(listed.path);
    }
  }
}

OpenedInput::~OpenedInput() = default;

/// By the file's own word. Asking ROOT would start its interpreter, and hand that a name from the file.
bool OpenedInput::IsTree(const std::string& className) const {
  constexpr std::array kTrees{"TTree", "TNtuple", "TNtupleD"};
  if (std::ranges::count(kTrees, className) > 0) return true;
  if (rootio::IsChainClass(className)) return false;
  try {
    return std::ranges::any_of(kTrees, [&](ByteView tree) { return GetClasses().Inherits(className, tree); });
  } catch (const Error&) {
    return false;  // Whoever reads the object meets the same fault.
  }
}

const Key* OpenedInput::FindDataset(const std::string& path) const {
  const auto found = datasets_.find(path);
  return found == datasets_.end() ? nullptr : found->second;
}

std::shared_ptr<const StoredDataset> OpenedInput::OpenNTuple(const Key& anchor) const {
  return ntuples_.Get(anchor.span, [&] { return StoredDataset(container_, anchor); });
}

std::shared_ptr<const trees::SharedTree> OpenedInput::OpenTree(const Key& key) const {
  return trees_.Get(key.span, [&] { return trees::SharedTree(key, CheckObject(key), GetClasses()); });
}

Bytes OpenedInput::CheckObject(const Key& listed) const {
  return Insist(container_.Source(), listed.span, [&] { return container_.CheckObject(listed); });
}

const trees::Classes& OpenedInput::GetClasses() const {
  const std::scoped_lock lock(classesMutex_);
  if (classes_) return *classes_;
  const Span stored = container_.GetHead().streamerInfo;
  if (stored.offset == 0) return classes_.emplace();
  return classes_.emplace(Insist(container_.Source(), stored, [&] {
    const Key key = container_.ReadKey(stored.offset);
    const Bytes payload = container_.ReadPayload(key);
    trees::Classes classes;
    try {
      classes.AddList(trees::Cursor(payload, key.headerSize));
    } catch (const Error& error) {
      throw Error(Format("its streamer info is damaged: {}", error.what()));
    }
    return classes;
  }));
}

std::unique_ptr<rootio::SourceFile> OpenedInput::TakeRootFile() {
  if (const std::scoped_lock lock(ForkSafeMutex()); !idle_.empty()) {
    auto file = std::move(idle_.back());
    idle_.pop_back();
    return file;
  }
  rootio::Initialize();
  const TDirectory::TContext keepCurrentDirectory;
  // Not under its own name, in which TFile would give '?', '#', '$' and more a meaning.
  auto file = std::make_unique<rootio::SourceFile>(container_.SharedSource(), "input", false);
  if (!file->IsZombie() && !file->Failure()) return file;
  throw Error(file->Failure().value_or(Format("ROOT cannot open '{}'", container_.Source().Name())));
}

void OpenedInput::PutBack(std::unique_ptr<rootio::SourceFile> file) {
  if (file->Failure()) return;
  const std::scoped_lock lock(ForkSafeMutex());
  idle_.push_back(std::move(file));
}

}  // namespace sheaf
