#include "sheaf/cache/links.hpp"

#include <algorithm>
#include <filesystem>
#include <ranges>
#include <regex>

#include "sheaf/base/checksum.hpp"
#include "sheaf/base/format.hpp"
#include "sheaf/base/url.hpp"
#include "sheaf/cache/inventory.hpp"
#include "sheaf/objstore/manifest.hpp"

namespace sheaf {
namespace {

constexpr std::size_t kLinkSize = 24;

/// Those that come with a token or a signature, and so differ from one job to the next, do not choose a file.
std::string ChoosingParameters(std::string_view query) {
  static const std::regex kPassing(
      R"((.*(signature|sig|credential|token|authz|secret|password|accesskey(id)?|expires)|(x-amz-|x-goog-|xrd).*))");
  std::string kept;
  for (const auto item : std::views::split(query, '&')) {
    const std::string_view parameter(item.begin(), item.end());
    const std::string key = Normalize(parameter.substr(0, std::min<std::size_t>(parameter.find('='), 256)));
    if (!parameter.empty() && !std::regex_match(key, kPassing)) kept += Format("&{}", parameter);
  }
  return kept;
}

/// What 0.1.0 has cached has no links, but its notes have names.
std::optional<CachedVersion> FindUnlinked(Store& store, const std::string& cacheFolder, const std::string& name) {
  std::optional<CachedVersion> found;
  for (const SourceFolder& source : TakeInventory(store, {cacheFolder})) {
    if (source.name.empty() || SourceAddress(source.name).name != name) continue;
    if (!source.Links().empty()) return std::nullopt;  // The name has been used with another query.
    found = CachedVersion{.identity = source.Identity()};
  }
  return found;
}

}  // namespace

SourceAddress::SourceAddress(const std::string& url) : name(Redact(url)) {
  std::string parameters;
  const std::string scheme = SchemeOf(url);
  if (scheme.empty() || scheme == "file" || scheme == "dir") {
    std::error_code ignored;
    name = std::filesystem::absolute(AddressOf(url), ignored).lexically_normal();
    if (scheme == "dir") name = "dir://" + name;
  } else if (const std::size_t at = url.find(AddressOf(name) + '?'); at != std::string::npos) {
    const std::string_view query = std::string_view(url).substr(at + AddressOf(name).size() + 1);
    parameters = ChoosingParameters(query.substr(0, query.find('#')));
  }
  while (name.ends_with('/')) name.pop_back();
  hasParameters = !parameters.empty();
  digits = Format("{:016x}{:016x}", Checksum(name), Checksum(parameters + name));
}

void Link(Queue& queue, const std::string& cacheFolder, const SourceAddress& address, const CachedVersion& version) {
  Encoder link;
  link.U64(MicrosecondsNow()).U64(version.size.value_or(0));
  link.U64(Checksum(link.View()));
  PutOne(queue, Format("{}{}/{}", cacheFolder, address.digits, version.identity), link.View(), true);
}

std::optional<CachedVersion> FindLastVersion(Store& store, Queue& queue, const std::string& cacheFolder,
                                             const SourceAddress& address) {
  std::optional<CachedVersion> found;
  std::uint64_t latest = 0;
  for (const std::string& name : store.Names(Format("{}{}/", cacheFolder, address.digits))) {
    const std::optional<Bytes> link = GetOne(queue, name, kLinkSize);
    if (!link || !GetOne(queue, Format("{}{}/{}", cacheFolder, LeafName(name), kNoteName), 1)) continue;
    Decoder in(*link);
    const std::uint64_t time = in.U64();
    const std::uint64_t size = in.U64();
    if (in.U64() != Checksum(ByteView(*link).substr(0, kLinkSize - kChecksumSize))) {
      throw Error(Format("its link '{}' is damaged", name));
    }
    if (time > latest) found = CachedVersion{.identity = LeafName(name), .size = size};
    latest = std::max(latest, time);
  }
  return found || address.hasParameters ? found : FindUnlinked(store, cacheFolder, address.name);
}

}  // namespace sheaf
