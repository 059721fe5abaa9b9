#pragma once

#include <string>
#include <string_view>

#include "sheaf/base/bytes.hpp"

namespace sheaf {

/// ROOT takes this for HTTP, and so asks its plugins. Their own patterns are in lower case, so only sheaf's matches,
/// and a process without it gets an error instead of looking for such a host. Of all such spellings, this one has the
/// least that a sample is named after: no "TT", "tt", "HT" or "H".
constexpr std::string_view kRoutePrefix = "hTtp://sheaf/";

/// What the name of a route says.
///
/// RDataFrame names a sample after its file, and analyses choose weights by words in that name. So the name ends with
/// the input as the user gave it, and holds all else in signs that are neither letters nor digits. ROOT prints names,
/// so it holds no secret.
struct RouteName {
  std::string shown;    ///< The input as it was given, without secrets. Decode leaves it empty.
  std::string place;    ///< The same with an absolute path.
  std::string options;  ///< From EncodeReadOptions.
  Bytes secretKey;      ///< Tells apart the URLs that differ in their queries alone. Empty if the URL has no secret.
  Bytes version;        ///< Of the input, if that was known.
  Bytes serial;         ///< Otherwise, what tells this name from others for the same input.

  std::string Encode() const;
  static RouteName Decode(std::string_view name);
};

}  // namespace sheaf
