#include "sheaf/read/checked_input.hpp"

#include <algorithm>
#include <functional>
#include <list>
#include <map>

#include "sheaf/base/checksum.hpp"
#include "sheaf/base/format.hpp"
#include "sheaf/format/healing.hpp"
#include "sheaf/format/seals.hpp"

namespace sheaf {
namespace {

ReadPart Within(const ReadPart& part, Span span) {
  return {.offset = span.offset, .to = part.to.subspan(span.offset - part.offset, span.length)};
}

class CheckedInput final : public VectorSource<ByteSource> {
 public:
  CheckedInput(Reader reader, std::shared_ptr<const CachedInput> input, bool decompresses)
      : reader_(reader), input_(std::move(input)), decompresses_(decompresses) {
    PagePlaces places;
    AsFarAsReadable([&] {
      const Container container(input_);
      for (const ListedKey& listed : container.Keys()) {
        const Key& key = listed.key;
        if (key.objectSize > key.Payload().length) compressed_[key.Payload()] = key.objectSize;
        if (key.className != rootio::kAnchorClass || reader_ == Reader::kRootFile) continue;
        AsFarAsReadable([&] { ListPages(container, key, places); });
      }
    });
    pages_ = std::move(places.sealed);
    unsealed_ = std::move(places.others);
    std::ranges::sort(unsealed_);
    std::ranges::sort(pages_);
    pages_.erase(std::ranges::unique(pages_).begin(), pages_.end());
    isChecked_ = std::vector<std::atomic<bool>>(pages_.size());
    input_->Settle();  // So that the reader gets the envelopes that have just been checked.
  }

  const std::string& Name() const override { return input_->Name(); }
  std::uint64_t Size() const override { return input_->Size(); }

  std::uint64_t ReadParts(std::span<const ReadPart> parts) const override {
    for (const ReadPart& part : parts) Require({.offset = part.offset, .length = part.to.size()});
    if (parts.size() == 1 && input_->ReadFromOutline(parts.front())) return parts.front().to.size();
    if (input_->IsOffline() && IsClusterOfRoots(parts)) return ReadForRootToCheck(parts);

    std::list<Bytes> memory;
    std::vector<ReadPart> widened;
    std::uint64_t total = 0;
    for (const ReadPart& part : parts) {
      const Span span = Widen(part);
      const bool isSame = span.length == part.to.size();
      widened.push_back({.offset = span.offset, .to = isSame ? part.to : memory.emplace_back(span.length, '\0')});
      total += span.length;
    }
    const std::uint64_t cached = input_->ReadParts(widened);
    for (std::size_t i = 0; i < parts.size(); ++i) {
      if (decompresses_ && cached < total) CheckByDecompressing(widened[i]);
      CheckKeys(widened[i]);
      CheckPages(widened[i], parts[i]);
      const std::span<char> wanted = widened[i].to.subspan(parts[i].offset - widened[i].offset, parts[i].to.size());
      if (wanted.data() != parts[i].to.data()) std::ranges::copy(wanted, parts[i].to.begin());
    }
    return cached;
  }

 private:
  using Page = std::vector<Span>::const_iterator;

  /// The reader meets the same fault if it matters, and says what it is.
  void AsFarAsReadable(const std::function<void()>& step) {
    try {
      step();
    } catch (const Error& error) {
      if (dynamic_cast<const IoError*>(&error) != nullptr && !input_->IsOffline()) throw;
      isWhole_ = false;
    }
  }

  /// The one that holds the byte at `offset`, or the end.
  Page PageAt(std::uint64_t offset) const {
    const auto next = std::ranges::upper_bound(pages_, offset, {}, &Span::offset);
    return next != pages_.begin() && offset < std::prev(next)->End() ? std::prev(next) : pages_.end();
  }

  /// To the checksum of the page that it ends with, and to the whole of a page that it is the first to cut.
  Span Widen(const ReadPart& part) const {
    std::uint64_t first = part.offset;
    std::uint64_t end = part.End();
    if (part.to.empty()) return {.offset = first, .length = 0};
    const auto isNew = [&](Page page) { return !input_->IsOffline() && !isChecked_[page - pages_.begin()]; };
    if (const auto page = PageAt(first); page != pages_.end() && isNew(page)) first = page->offset;
    if (const auto page = PageAt(end - 1); page != pages_.end()) {
      if (isNew(page) || (page->offset >= first && page->End() - end <= kChecksumSize)) end = page->End();
    }
    return {.offset = first, .length = end - first};
  }

  /// Returns whether the part is sound in the end.
  bool Mend(const ReadPart& part, const std::function<bool(ByteView)>& isSound) const {
    for (int reading = 1; !isSound({part.to.data(), part.to.size()}); ++reading) {
      if (!input_->Distrust({.offset = part.offset, .length = part.to.size()}) || reading == kMostReadings)
        return false;
      input_->ReadParts({&part, 1});
    }
    return true;
  }

  void CheckByDecompressing(const ReadPart& part) const {
    auto page = std::ranges::lower_bound(unsealed_, part.offset, {}, &Span::offset);
    for (; page != unsealed_.end() && page->End() <= part.End(); ++page) {
      Mend(Within(part, *page), std::not_fn(IsDamagedPage));
    }
    if (reader_ == Reader::kRootNTuple) return;
    Mend(part, [&](ByteView bytes) { return !HoldsDamagedBasket(bytes, part.offset); });
  }

  void CheckKeys(const ReadPart& part) const {
    auto key = compressed_.lower_bound({.offset = part.offset, .length = 0});
    for (; key != compressed_.end() && key->first.End() <= part.End(); ++key) {
      Mend(Within(part, key->first), [&](ByteView payload) { return Decompresses(payload, key->second); });
    }
  }

  void CheckPages(const ReadPart& part, const ReadPart& asked) const {
    auto page = std::ranges::lower_bound(pages_, part.offset, {}, &Span::offset);
    for (; page != pages_.end() && page->End() <= part.End(); ++page) {
      const bool isSound = Mend(Within(part, *page), HasValidChecksum);
      isChecked_[page - pages_.begin()] = true;
      if (isSound) continue;
      const std::string fault =
          Format("the checksum of the page at offset {} of '{}' is wrong, also at the origin", page->offset, Name());
      // Other readers may only pass over the page, but one that asks for it without its checksum would use it.
      if (asked.offset == page->offset && asked.End() == page->End() - kChecksumSize) throw Error(fault);
      input_->WarnOnce(fault);
    }
  }

  bool IsClusterOfRoots(std::span<const ReadPart> parts) const {
    return reader_ == Reader::kRootNTuple && isWhole_ && unsealed_.empty() &&
           std::ranges::all_of(parts, [&](const ReadPart& part) {
             return std::ranges::binary_search(pages_, part.offset, {}, &Span::offset);
           });
  }

  /// ROOT asks for more than it needs, between pages and ahead, and in a thread that catches nothing. So it gets zeros
  /// for what is missing, and throws in its caller's thread if it comes to use them.
  std::uint64_t ReadForRootToCheck(std::span<const ReadPart> parts) const {
    const auto warn = [&](const char* fault, std::uint64_t offset) {
      input_->WarnOnce(
          Format("{} {} the page at offset {} of '{}', and the read is offline; if ROOT needs that page, "
                 "it reports a wrong checksum",
                 input_->CacheTitle(), fault, offset, Name()));
    };
    for (const ReadPart& miss : input_->ReadHeld(parts)) {
      std::ranges::fill(miss.to, '\0');
      const auto page = std::ranges::upper_bound(pages_, miss.offset, {}, &Span::End);
      if (page != pages_.end() && page->offset < miss.End()) warn("lacks", page->offset);
    }
    std::uint64_t total = 0;
    for (const ReadPart& part : parts) {
      total += part.to.size();
      auto page = std::ranges::lower_bound(pages_, part.offset, {}, &Span::offset);
      for (; page != pages_.end() && page->End() <= part.End(); ++page) {
        const std::span<char> bytes = Within(part, *page).to;
        if (!HasValidChecksum({bytes.data(), bytes.size()})) warn("holds a damaged copy of", page->offset);
      }
    }
    return total;
  }

  Reader reader_;
  std::shared_ptr<const CachedInput> input_;
  bool decompresses_;
  bool isWhole_ = true;                       ///< All pages are known.
  std::map<Span, std::uint64_t> compressed_;  ///< The payloads of listed keys, and their sizes.
  std::vector<Span> pages_;                   ///< In order, each with its checksum.
  std::vector<Span> unsealed_;
  mutable std::vector<std::atomic<bool>> isChecked_;
};

}  // namespace

std::shared_ptr<const ByteSource> CheckFor(Reader reader, std::shared_ptr<const CachedInput> input, bool decompresses) {
  if (reader == Reader::kOwn) return input;
  return std::make_shared<CheckedInput>(reader, std::move(input), decompresses);
}

}  // namespace sheaf
