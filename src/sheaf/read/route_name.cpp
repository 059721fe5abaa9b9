#include "sheaf/read/route_name.hpp"

#include <algorithm>

#include "sheaf/base/format.hpp"

namespace sheaf {
namespace {

// None of these means anything to ROOT in a file's name.
constexpr std::string_view kSigns = "+,=^";
constexpr char kEndOfPart = '!';

std::string ToSigns(ByteView bytes) {
  std::string signs;
  for (const unsigned char byte : bytes) {
    for (unsigned shift = 0; shift < 8; shift += 2) signs += kSigns[(byte >> shift) & 3U];
  }
  return signs + kEndOfPart;
}

/// Takes one part off the front of `signs`.
Bytes FromSigns(std::string_view& signs) {
  const std::size_t size = signs.find_first_not_of(kSigns);
  if (size == std::string_view::npos || signs[size] != kEndOfPart || size % 4 != 0) {
    throw UsageError("a name that starts like those of sheaf's routes is none");
  }
  Bytes bytes(size / 4, '\0');
  for (std::size_t i = 0; i < size; ++i) {
    bytes[i / 4] = static_cast<char>(static_cast<unsigned char>(bytes[i / 4]) | (kSigns.find(signs[i]) << (i % 4 * 2)));
  }
  signs.remove_prefix(size + 1);
  return bytes;
}

/// ROOT would take these for patterns, variables, options or alternatives.
bool HasMeaningForRoot(unsigned char letter) {
  return letter < ' ' || std::string_view("?#*[]{}$~|\\").find(static_cast<char>(letter)) != std::string_view::npos;
}

}  // namespace

std::string RouteName::Encode() const {
  std::string end = shown.starts_with('/') ? shown : "/" + shown;
  std::ranges::replace_if(end, HasMeaningForRoot, '_');
  // To keep it short, only the folder is hidden if the end gives the rest. ROOT makes one slash of two.
  const bool endsAlike = place.ends_with(end) && end.find("//") == std::string::npos;
  const std::string start = endsAlike ? place.substr(0, place.size() - end.size()) : place + '\0';
  return Format("{}{}{}{}{}{}{}", kRoutePrefix, ToSigns(start), ToSigns(options), ToSigns(secretKey), ToSigns(version),
                ToSigns(serial), end);
}

RouteName RouteName::Decode(std::string_view name) {
  name = name.substr(0, name.find_first_of("?#")).substr(kRoutePrefix.size());
  RouteName route;
  for (std::string* part : {&route.place, &route.options, &route.secretKey, &route.version, &route.serial}) {
    *part = FromSigns(name);
  }
  if (route.place.ends_with('\0')) {
    route.place.pop_back();
  } else {
    route.place += name;
  }
  return route;
}

}  // namespace sheaf
