#include "sheaf/cache/inventory.hpp"

#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <chrono>
#include <filesystem>
#include <map>
#include <numeric>
#include <regex>

#include "sheaf/base/checksum.hpp"
#include "sheaf/base/format.hpp"
#include "sheaf/base/text.hpp"
#include "sheaf/base/url.hpp"
#include "sheaf/objstore/manifest.hpp"
#include "sheaf/storage/shared_folder.hpp"

namespace sheaf {
namespace {

constexpr const char* kNoteName = "used";
constexpr std::size_t kLongestName = 4096;

/// The time is in the note, as stores keep theirs in whole seconds.
void ReadNote(ByteView note, SourceFolder& source) {
  if (note.size() < 2 * kChecksumSize || !HasValidChecksum(note)) return;
  source.lastUse = 1e-6 * static_cast<double>(Decoder(note).U64());
  source.name = note.substr(8, note.size() - 8 - kChecksumSize);
}

/// A source's note, journal or record, by its name in the store.
bool IsCacheBlob(const std::string& name) {
  static const std::regex kNames("[^/]+/[0-9a-f]{32}/(used|journal|([0-9a-f]+-){3}[0-9a-f]+)");
  return std::regex_match(name.ends_with(".tmp") ? WithoutTemporaryEnding(name) : name, kNames);
}

void RemoveSource(Store& store, const SourceFolder& source) {
  std::vector<std::string> names(source.blobs.size());
  std::ranges::transform(source.blobs, names.begin(), &ListedBlob::name);
  store.Remove(names);
  store.Remove({&source.folder, 1});
}

}  // namespace

std::string CacheUrl(const std::string& urlOrPath) {
  const std::string scheme = SchemeOf(urlOrPath);
  return scheme.empty() || scheme == "file" ? "dir://" + AddressOf(urlOrPath) : urlOrPath;
}

std::string OwnCacheFolder() { return Format("sheaf-cache.1.{}/", geteuid()); }

std::string PrepareCacheFolder(const std::string& url, bool isShared) {
  if (SchemeOf(url) != "dir") return kCacheFolder;
  const std::filesystem::path root = AddressOf(url);
  const auto path = [&](const std::string& folder) { return root / folder.substr(0, folder.size() - 1); };
  struct stat outer{};
  struct stat status{};
  const bool hasRoot = stat(root.c_str(), &outer) == 0;
  const bool exists = lstat(path(kCacheFolder).c_str(), &status) == 0;
  const bool isOwn = exists && IsOwnAlone(status);
  if (isShared) {
    if (isOwn && (status.st_mode & 077U) == 0) chmod(path(kCacheFolder).c_str(), outer.st_mode & 03777U);
    return kCacheFolder;
  }

  const bool hasOwn = lstat(path(OwnCacheFolder()).c_str(), &status) == 0;
  if (hasOwn && !IsOwnAlone(status)) {
    throw Error(Format("others could have written '{}'; to trust them, set the option cache-shared",
                       path(OwnCacheFolder()).string()));
  }
  if (hasOwn || (exists ? !isOwn : hasRoot && !IsOwnAlone(outer))) return OwnCacheFolder();
  if (exists) chmod(path(kCacheFolder).c_str(), 0700);
  return kCacheFolder;
}

void NoteUse(Queue& queue, const std::string& folder, const std::string& sourceName) {
  const auto now = std::chrono::time_point_cast<std::chrono::microseconds>(std::chrono::system_clock::now());
  Bytes note = Encoder().U64(now.time_since_epoch().count()).Raw(sourceName.substr(0, kLongestName)).Take();
  const std::uint64_t checksum = Checksum(note);
  note.resize(note.size() + kChecksumSize);
  StoreLittleEndian(checksum, &note[note.size() - kChecksumSize]);
  PutOne(queue, folder + kNoteName, note, true);
}

std::vector<SourceFolder> TakeInventory(Store& store, const std::vector<std::string>& cacheFolders) {
  std::map<std::string, SourceFolder> folders;
  std::vector<ListedBlob> blobs;
  for (const std::string& cache : cacheFolders)
    std::ranges::move(store.List(cache, IsCacheBlob), std::back_inserter(blobs));
  for (ListedBlob& blob : blobs) {
    SourceFolder& source = folders[FolderPart(blob.name)];
    source.bytes += blob.size;
    source.lastUse = std::max(source.lastUse, blob.modified);
    source.blobs.push_back(std::move(blob));
  }

  std::map<std::string, Bytes> notes;
  std::vector<Get> gets;
  for (const auto& [folder, source] : folders) {
    const auto note = std::ranges::find(source.blobs, folder + kNoteName, &ListedBlob::name);
    if (note == source.blobs.end() || note->size == 0 || note->size > 2 * kLongestName) continue;
    gets.push_back(
        {.id = {.name = note->name}, .parts = {{.offset = 0, .to = notes[folder] = Bytes(note->size, '\0')}}});
  }
  store.OpenQueue()->Read(gets);

  std::vector<SourceFolder> sources;
  for (auto& [folder, source] : folders) {
    source.folder = folder;
    ReadNote(notes[folder], source);
    sources.push_back(std::move(source));
  }
  std::ranges::stable_sort(sources, {}, &SourceFolder::lastUse);
  return sources;
}

std::uint64_t TotalBytes(const std::vector<SourceFolder>& sources) {
  return std::transform_reduce(sources.begin(), sources.end(), std::uint64_t{0}, std::plus(),
                               std::mem_fn(&SourceFolder::bytes));
}

void Evict(Store& store, std::vector<SourceFolder>& sources, std::uint64_t limit, const std::string& spared) {
  std::uint64_t total = TotalBytes(sources);
  std::vector<SourceFolder> kept;
  for (SourceFolder& source : sources) {
    if ((total <= limit && limit > 0) || source.folder == spared) {
      kept.push_back(std::move(source));
    } else {
      RemoveSource(store, source);
      total -= source.bytes;
    }
  }
  sources = std::move(kept);
}

void Prune(Store& store, std::vector<SourceFolder>& sources, std::uint64_t limit) {
  if (sources.empty()) return;
  Evict(store, sources, limit, std::string(sources.back().folder));
  SourceFolder& last = sources.back();
  std::ranges::sort(last.blobs, {}, &ListedBlob::size);  // The note and the source's metadata go last.
  std::vector<std::string> names;
  for (; last.bytes > limit && last.blobs.size() > 2; last.blobs.pop_back()) {
    names.push_back(last.blobs.back().name);
    last.bytes -= last.blobs.back().size;
  }
  store.Remove(names);
  Evict(store, sources, limit);
}

}  // namespace sheaf
