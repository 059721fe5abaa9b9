#include "sheaf/cache/inventory.hpp"

#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <chrono>
#include <filesystem>
#include <map>
#include <numeric>
#include <regex>
#include <set>

#include "sheaf/base/checksum.hpp"
#include "sheaf/base/format.hpp"
#include "sheaf/base/text.hpp"
#include "sheaf/base/url.hpp"
#include "sheaf/objstore/manifest.hpp"
#include "sheaf/storage/shared_folder.hpp"

namespace sheaf {
namespace {

constexpr std::size_t kLongestName = 4096;

/// The time is in the note, as stores keep theirs in whole seconds.
void ReadNote(ByteView note, SourceFolder& source) {
  if (note.size() < 2 * kChecksumSize || !HasValidChecksum(note)) return;
  source.lastUse = 1e-6 * static_cast<double>(Decoder(note).U64());
  source.name = note.substr(8, note.size() - 8 - kChecksumSize);
}

/// A source's note, journal, record or link, by its name in the store.
bool IsCacheBlob(const std::string& name) {
  static const std::regex kNames("[^/]+/[0-9a-f]{32}/(used|journal|[0-9a-f]{32}|([0-9a-f]+-){3}[0-9a-f]+)");
  return std::regex_match(name.ends_with(".tmp") ? WithoutTemporaryEnding(name) : name, kNames);
}

/// A link is named after its source.
std::string FolderOfSource(const std::string& blob) {
  const std::string leaf = LeafName(WithoutTemporaryEnding(blob));
  const bool isLink = leaf.size() == 32 && leaf.find('-') == std::string::npos;
  return isLink ? Format("{}{}/", blob.substr(0, blob.find('/') + 1), leaf) : FolderPart(blob);
}

void RemoveSource(Store& store, const SourceFolder& source) {
  std::vector<std::string> names(source.blobs.size());
  std::ranges::transform(source.blobs, names.begin(), &ListedBlob::name);
  store.Remove(names);
  store.Remove({&source.folder, 1});
}

}  // namespace

std::uint64_t MicrosecondsNow() {
  const auto now = std::chrono::time_point_cast<std::chrono::microseconds>(std::chrono::system_clock::now());
  return now.time_since_epoch().count();
}

std::string SourceFolder::Identity() const { return LeafName(folder.substr(0, folder.size() - 1)); }

std::vector<std::string> SourceFolder::Links() const {
  std::vector<std::string> links;
  for (const ListedBlob& blob : blobs) {
    if (!blob.name.starts_with(folder)) links.push_back(blob.name);
  }
  return links;
}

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
  Bytes note = Encoder().U64(MicrosecondsNow()).Raw(sourceName.substr(0, kLongestName)).Take();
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
    SourceFolder& source = folders[FolderOfSource(blob.name)];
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
  std::set<std::string> emptied;  // The folders of links.
  for (SourceFolder& source : sources) {
    if ((total <= limit && limit > 0) || source.folder == spared) {
      kept.push_back(std::move(source));
    } else {
      RemoveSource(store, source);
      for (const std::string& link : source.Links()) emptied.insert(FolderPart(link));
      total -= source.bytes;
    }
  }
  sources = std::move(kept);
  for (const SourceFolder& source : sources) {
    for (const std::string& link : source.Links()) emptied.erase(FolderPart(link));
  }
  store.Remove(std::vector(emptied.begin(), emptied.end()));
}

void Prune(Store& store, std::vector<SourceFolder>& sources, std::uint64_t limit) {
  if (sources.empty()) return;
  Evict(store, sources, limit, std::string(sources.back().folder));
  SourceFolder& last = sources.back();
  std::ranges::sort(last.blobs, {}, &ListedBlob::size);  // Links, the note and the source's metadata go last.
  const std::size_t fewest = 2 + last.Links().size();
  std::vector<std::string> names;
  for (; last.bytes > limit && last.blobs.size() > fewest; last.blobs.pop_back()) {
    names.push_back(last.blobs.back().name);
    last.bytes -= last.blobs.back().size;
  }
  store.Remove(names);
  Evict(store, sources, limit);
}

}  // namespace sheaf
