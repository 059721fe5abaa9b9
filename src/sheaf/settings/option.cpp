#include "sheaf/settings/option.hpp"

#include <algorithm>

#include "sheaf/base/format.hpp"
#include "sheaf/base/text.hpp"

namespace sheaf::settings {

std::string Option::Flag() const {
  std::string flag = key;
  std::ranges::replace(flag, '_', '-');
  return flag;
}

std::string Option::Text() const {
  const auto show = []<typename T>(const T& known) -> std::string {
    if constexpr (std::is_same_v<T, std::monostate>) {
      return "unset";
    } else {
      return Format("{}", known);
    }
  };
  return std::visit(show, value);
}

std::string Option::Show() const {
  if (std::holds_alternative<std::monostate>(value)) return choices.empty() ? "" : choices.front();
  if (type == "switch") return std::get<bool>(value) ? "on" : "off";
  return type == "size" ? FormatSize(std::get<std::int64_t>(value)) : Text();
}

std::vector<Option> Changed(const std::vector<Option>& given, const std::vector<Option>& defaults) {
  std::vector<Option> changed;
  for (std::size_t i = 0; i < given.size(); ++i) {
    if (given[i].value != defaults[i].value) changed.push_back(given[i]);
  }
  return changed;
}

}  // namespace sheaf::settings
