#include "sheaf/cache/tally.hpp"

#include <algorithm>
#include <regex>

#include "sheaf/base/failure.hpp"
#include "sheaf/base/format.hpp"
#include "sheaf/base/random.hpp"
#include "sheaf/cache/inventory.hpp"
#include "sheaf/objstore/manifest.hpp"

namespace sheaf {
namespace {

constexpr const char* kTallyFolder = "tally/";
constexpr std::uint64_t kMicrosecondsOfADay = 86'400'000'000;
constexpr std::size_t kMostTallyItems = 64;

bool MatchTallyName(const std::string& name, std::smatch& parts) {
  static const std::regex kName("/([0-9a-f]{1,15})-([0-9a-f]{1,15})-[0-9a-f]{16}$");
  return std::regex_search(name, parts, kName);
}

}  // namespace

Tally::Tally(Store& store, const std::string& cacheFolder)
    : store_(&store), folder_(cacheFolder + kTallyFolder), items_(Read()) {}

std::vector<Tally::Item> Tally::Read() const {
  std::vector<Item> items;
  for (const std::string& name : store_->Names(folder_)) {
    if (std::smatch parts; MatchTallyName(name, parts)) {
      items.push_back(
          {.name = name, .listed = std::stoull(parts[1], nullptr, 16), .bytes = std::stoull(parts[2], nullptr, 16)});
    }
  }
  return items;
}

std::optional<std::uint64_t> Tally::Sum() const {
  std::optional<std::uint64_t> total;  // Processes that list at once each leave one.
  std::uint64_t added = 0;
  for (const Item& item : items_) {
    if (item.listed == 0) added += item.bytes;
    if (item.listed + kMicrosecondsOfADay > MicrosecondsNow()) total = std::max(total.value_or(0), item.bytes);
  }
  return total ? std::optional(*total + added) : std::nullopt;
}

void Tally::Put(Queue& queue, Item item) {
  item.name = Format("{}{:x}-{:x}-{:016x}", folder_, item.listed, item.bytes, RandomNumber());
  PutOne(queue, item.name, "\n", true);
  items_.push_back(std::move(item));
}

void Tally::Add(Queue& queue, std::uint64_t bytes) {
  const std::optional<std::uint64_t> before = Sum();
  if (before && items_.size() >= kMostTallyItems) {
    Replace(queue, {.listed = std::ranges::max(items_, {}, &Item::listed).listed, .bytes = *before + bytes});
  } else {
    Put(queue, {.bytes = bytes});
  }
}

void Tally::Reset(Queue& queue, std::uint64_t total) { Replace(queue, {.listed = MicrosecondsNow(), .bytes = total}); }

void Tally::Replace(Queue& queue, Item total) {
  std::vector<std::string> names;
  for (const Item& item : Read()) {
    if (item.listed == 0 && std::ranges::count(items_, item.name, &Item::name) == 0) total.bytes += item.bytes;
    names.push_back(item.name);
  }
  names.push_back(folder_);  // RADOS would go on listing the others.
  try {
    store_->Remove(names);
  } catch (const SystemError&) {
    // In a sticky folder, those of other users stay.
    for (const std::string& name : names) Failure().Catch([&] { store_->Remove({&name, 1}); });
  }
  items_.clear();
  Put(queue, std::move(total));
}

void Tally::Clear(Store& store, const std::string& cacheFolder) {
  std::vector<std::string> names;
  const auto isItem = [](const std::string& name) {
    std::smatch parts;
    return MatchTallyName(name, parts);
  };
  for (ListedBlob& blob : store.List(cacheFolder + kTallyFolder, isItem)) names.push_back(std::move(blob.name));
  names.push_back(cacheFolder + kTallyFolder);
  store.Remove(names);
}

}  // namespace sheaf
