// The store behind daos://. It is a module of its own, so that libsheaf loads on machines without DAOS.
#include <algorithm>
#include <mutex>

#include "sheaf/objstore/daos/blob_queue.hpp"

namespace sheaf::daos {
namespace {

class DaosStore : public Store {
 public:
  DaosStore(std::shared_ptr<const Container> container, const std::string& prefix, const StoreSettings& settings)
      : layout_(std::move(container), prefix, settings) {}

  std::string Kind() const override {
#ifdef SHEAF_DAOS_STAND_IN
    return "daos stand-in";
#else
    return "daos";
#endif
  }

  std::unique_ptr<Queue> OpenQueue() override { return std::make_unique<BlobQueue>(layout_, marks_); }

  std::vector<ListedBlob> List(const std::string& folder, const Filter& keep) override {
    const auto table = layout_.Open(Table::kBlobs, Layout::Access::kRead);
    std::vector<std::string> names = ToNames(table->Keys(layout_.GetPatience(), std::nullopt, layout_.Path(folder)));
    if (keep) std::erase_if(names, [&](const std::string& name) { return !keep(name); });

    std::vector<ListedBlob> blobs;
    Run(names.size(), [&](std::size_t i) {
      Request request(Request::Kind::kFetch, table, layout_.Path(names[i]));
      request.AddSingle(kStatusKey, Bytes(BlobStatus::kStoredSize, '\0'));
      request.onSuccess = [&, i](const Request& done) {
        if (!done.FoundAll()) return;  // Removed meanwhile.
        const BlobStatus status = BlobStatus::Decode(done.Single(0));
        blobs.push_back({.name = names[i], .size = status.size, .modified = 1e-9 * status.modified});
      };
      return request;
    });
    std::ranges::sort(blobs, {}, &ListedBlob::name);
    return blobs;
  }

  std::vector<std::string> Names(const std::string& folder) override {
    return ToNames(
        layout_.Open(Table::kFolders, Layout::Access::kRead)->Keys(layout_.GetPatience(), layout_.Path(folder)));
  }

  void Remove(std::span<const std::string> names) override {
    if (names.empty()) return;
    const auto blobs = layout_.Open(Table::kBlobs, Layout::Access::kWrite);
    const auto folders = layout_.Open(Table::kFolders, Layout::Access::kWrite);
    Run(names.size(), [&](std::size_t i) {
      const std::string path = layout_.Path(names[i]);
      return Request(Request::Kind::kPunchDkey, path.ends_with('/') ? folders : blobs, path);
    });
    Run(names.size(), [&](std::size_t i) -> std::optional<Request> {
      const std::string path = layout_.Path(names[i]);
      if (path.ends_with('/')) return std::nullopt;
      Request request(Request::Kind::kPunchAkeys, folders, layout_.FolderPath(names[i]));
      request.AddSingle(path);
      return request;
    });
  }

  std::uint64_t NewGeneration() override { return layout_.NewGeneration(); }

  // The marks go last, so that a removal that was interrupted can be repeated.
  void RemoveKeyed(std::uint64_t generation) override {
    if (!IsGeneration(generation)) return;
    marks_.Forget();
    const auto table = layout_.Open(Table::kMarks, Layout::Access::kWrite);
    const Key dkey = Encoder().U64(generation).Take();
    std::vector<Span> blocks;
    std::size_t count = 0;
    for (const std::string& mark : table->Keys(layout_.GetPatience(), dkey)) {
      count += blocks.emplace_back(MarkedBlock(Decoder(mark).U64())).length;
    }
    if (blocks.empty()) return;

    Run(count, [&](std::size_t) {
      const daos_obj_id_t id{.lo = blocks.back().offset + --blocks.back().length, .hi = generation};
      if (blocks.back().length == 0) blocks.pop_back();
      return Request(Request::Kind::kPunchObject, std::make_shared<Object>(layout_.GetContainer(), id));
    });
    Run(1, [&](std::size_t) { return Request(Request::Kind::kPunchDkey, table, dkey); });
  }

 private:
  std::vector<std::string> ToNames(std::vector<std::string> paths) const {
    const std::size_t rootSize = layout_.Path("").size();
    for (std::string& path : paths) path.erase(0, rootSize);
    return paths;
  }

  void Run(std::size_t count, const EventQueue::Source& source) {
    if (count == 0) return;
    const std::scoped_lock lock(mutex_);
    if (!events_) events_.emplace(layout_.GetContainer(), layout_.GetPatience());
    events_->Run(count, source);
  }

  Layout layout_;  ///< Keeps the container open for the members below.
  KnownMarks marks_;
  std::mutex mutex_;                  ///< Guards events_.
  std::optional<EventQueue> events_;  ///< For listing and removing.
};

std::unique_ptr<Store> OpenDaosStore(const std::string& address, const StoreSettings& settings) {
  std::vector<std::string> parts;
  for (std::size_t start = 0; start < address.size();) {
    const std::size_t end = std::min(address.find('/', start), address.size());
    if (end > start || parts.size() < 2) parts.push_back(address.substr(start, end - start));
    start = end + 1;
  }
  if (parts.size() < 2 || parts[0].empty() || parts[1].empty()) {
    throw UsageError("'daos://" + address + "' lacks a pool or a container; write daos://POOL/CONTAINER/NAME");
  }
  std::string prefix;
  for (const std::string& part : std::span(parts).subspan(2)) prefix += part + "/";
  return std::make_unique<DaosStore>(Container::Open(parts[0], parts[1], settings.patience), prefix, settings);
}

}  // namespace
}  // namespace sheaf::daos

extern "C" [[gnu::visibility("default")]] const sheaf::StoreOpener sheaf_daos_opener = &sheaf::daos::OpenDaosStore;
