#include "sheaf/objstore/request_limit.hpp"

#include <algorithm>
#include <limits>

namespace sheaf {
namespace {

void Split(const Get& get, std::vector<Get>& bounded) {
  const Get empty{.id = get.id, .valueSizes = get.valueSizes};
  bounded.push_back(empty);
  std::size_t ranges = 0;
  std::uint64_t valueEnd = 0;
  auto nextSize = get.valueSizes.begin();
  for (ReadPart rest : get.parts) {
    while (!rest.to.empty()) {
      if (ranges == kMostValues) {
        bounded.push_back(empty);
        ranges = 0;
      }
      std::uint64_t end = rest.offset;
      for (; end < rest.End() && ranges < kMostValues; ++ranges) {
        while (valueEnd <= end) {
          const bool hasNext = nextSize != get.valueSizes.end();
          valueEnd = hasNext ? valueEnd + *nextSize++ : std::numeric_limits<std::uint64_t>::max();
        }
        end = std::min(valueEnd, rest.End());
      }
      bounded.back().parts.push_back({.offset = rest.offset, .to = rest.to.first(end - rest.offset)});
      rest = {.offset = end, .to = rest.to.subspan(end - rest.offset)};
    }
  }
}

}  // namespace

void ReadBounded(std::span<Get> gets, const std::function<void(std::span<Get>)>& read) {
  std::vector<Get> bounded;
  std::vector<Get*> owners;
  for (Get& get : gets) {
    get.isMissing = false;
    Split(get, bounded);
    owners.resize(bounded.size(), &get);
  }
  read(bounded);
  for (std::size_t i = 0; i < bounded.size(); ++i) {
    if (bounded[i].isMissing) owners[i]->isMissing = true;
  }
}

}  // namespace sheaf
