#include "sheaf/base/url.hpp"

#include <algorithm>
#include <array>
#include <charconv>
#include <cstdlib>

#include "sheaf/base/format.hpp"
#include "sheaf/base/text.hpp"

namespace sheaf {
namespace {

constexpr std::string_view kSeparator = "://";

bool IsLetterOrDigit(char letter) {
  return (letter >= 'a' && letter <= 'z') || (letter >= 'A' && letter <= 'Z') || (letter >= '0' && letter <= '9');
}

/// In a store, "?", "#" and "=" may be part of a name, as in "run#3/energy=13". But a signed URL's query is not.
bool NamesCredential(std::string_view query) {
  constexpr std::array kEndsOfKeys{
      "signature=", "sig=", "credential=", "token=", "authz=", "secret=", "password=", "accesskey=", "accesskeyid="};
  const std::string text = Normalize(query);
  return std::ranges::any_of(kEndsOfKeys, [&](const char* key) { return text.find(key) != std::string::npos; });
}

}  // namespace

std::string SchemeOf(std::string_view url) {
  const std::size_t end = url.find(kSeparator);
  if (end == std::string_view::npos || !std::ranges::all_of(url.substr(0, end), IsLetterOrDigit)) return {};
  return Normalize(url.substr(0, end));
}

std::string AddressOf(std::string_view url) {
  return std::string(SchemeOf(url).empty() ? url : url.substr(url.find(kSeparator) + kSeparator.size()));
}

std::string Redact(const std::string& url) {
  const std::size_t separator = url.find(kSeparator);
  if (separator == std::string::npos || url.find('/') < separator) return url;
  const std::string scheme = Normalize(url.substr(0, separator));
  if (scheme == "dir" || scheme == "file") return url;

  std::string address = url.substr(separator + kSeparator.size());
  const std::string host = address.substr(0, address.find_first_of("/?#"));
  // A colon that starts no port starts a password, in which users leave '/', '?' and '#' unescaped.
  const std::size_t colon = host.find(':');
  const bool hasCutPassword = colon != std::string::npos && host.find_first_of("@[,") == std::string::npos &&
                              !ParseInteger(host.substr(colon + 1));
  if (const std::size_t at = (hasCutPassword ? address : host).rfind('@'); at != std::string::npos) {
    address.erase(0, at + 1);
  }
  const std::size_t query = address.find_first_of("?#");
  const bool isServer =
      scheme.starts_with("http") || scheme.starts_with("dav") || scheme.find("root") != std::string::npos;
  if (query != std::string::npos && (isServer || NamesCredential(address.substr(query)))) address.resize(query);
  return Format("{}://{}", scheme, address);
}

std::pair<std::string, std::string> SplitAddress(std::string_view address) {
  const std::size_t slash = std::min(address.find('/'), address.size());
  std::string_view rest = address.substr(slash);
  while (rest.starts_with('/')) rest.remove_prefix(1);
  while (rest.ends_with('/')) rest.remove_suffix(1);
  return {std::string(address.substr(0, slash)), rest.empty() ? "" : std::string(rest) + "/"};
}

std::string Escape(std::string_view text, std::string_view kept, char mark) {
  std::string escaped;
  for (const char letter : text) {
    if (IsLetterOrDigit(letter) || kept.find(letter) != std::string_view::npos) {
      escaped += letter;
    } else {
      escaped += Format("{}{:02X}", mark, static_cast<unsigned char>(letter));
    }
  }
  return escaped;
}

std::string Unescape(std::string_view text, char mark) {
  std::string plain;
  for (std::size_t i = 0; i < text.size(); ++i) {
    unsigned char code = 0;
    const char* digits = text.data() + i + 1;
    if (text[i] == mark && i + 2 < text.size() && std::from_chars(digits, digits + 2, code, 16).ptr == digits + 2) {
      plain += static_cast<char>(code);
      i += 2;
    } else {
      plain += text[i];
    }
  }
  return plain;
}

std::string Variable(const char* name) {
  const char* value = std::getenv(name);
  return value == nullptr ? "" : value;
}

}  // namespace sheaf
