#include "sheaf/task_key.hpp"

#include <algorithm>
#include <charconv>

#include "sheaf/base/format.hpp"
#include "sheaf/shared_file.hpp"

namespace sheaf {

TaskKey::TaskKey(std::string text) {
  constexpr std::size_t kLongestKey = 1024;
  if (text.empty() || text.size() > kLongestKey) {
    throw UsageError(Format("the key of a task must have 1 to {} bytes, not {}", kLongestKey, text.size()));
  }
  if (std::ranges::any_of(text, [](unsigned char letter) { return letter < ' '; })) {
    throw UsageError("the key of a task cannot hold a line break or another control character");
  }
  value_ = std::move(text);
}

std::string TaskKey::Show() const {
  return GetText() != nullptr ? Format("'{}'", *GetText()) : std::to_string(*GetNumber());
}

std::string TaskKey::Encode() const { return GetText() != nullptr ? ":" + *GetText() : "#" + Show(); }

TaskKey TaskKey::Decode(std::string_view encoded) {
  if (encoded.starts_with(':')) return std::string(encoded.substr(1));
  const std::string_view digits = encoded.substr(encoded.empty() ? 0 : 1);
  std::uint64_t number = 0;
  const auto [end, error] = std::from_chars(digits.begin(), digits.end(), number);
  if (error != std::errc() || end != digits.end()) {
    throw UsageError(Format("the key of a task must be a text, or a number from 0 to 2^64 - 1, not {}", digits));
  }
  return number;
}

std::string ShowKeys(const std::set<TaskKey>& keys, std::size_t limit) {
  std::string shown;
  auto key = keys.begin();
  for (std::size_t items = 0; key != keys.end() && items < limit; ++items) {
    const auto first = key;
    auto last = key;
    for (++key; key != keys.end() && key->GetNumber() != nullptr && *key->GetNumber() == *last->GetNumber() + 1;) {
      last = key++;
    }
    shown += Format("{}{}{}", items > 0 ? "," : "", first->Show(), last != first ? "-" + last->Show() : "");
  }
  return key == keys.end() ? shown : Format("{} and {} more", shown, std::distance(key, keys.end()));
}

}  // namespace sheaf
