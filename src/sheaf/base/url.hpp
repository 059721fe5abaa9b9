#pragma once

#include <string>
#include <string_view>
#include <utility>

namespace sheaf {

/// What stands before "://", in lower case. Empty for a path.
std::string SchemeOf(std::string_view url);
/// What stands after "://", or the whole of a path.
std::string AddressOf(std::string_view url);

/// Without the user, password and query, which can hold secrets. Only this form is printed or stored.
std::string Redact(const std::string& url);

/// Splits "first/rest" at the first slash. The rest is empty, or ends in exactly one slash.
std::pair<std::string, std::string> SplitAddress(std::string_view address);

/// Writes each byte but letters, digits and those in `kept` as `mark` and two hexadecimal digits.
std::string Escape(std::string_view text, std::string_view kept, char mark = '%');
std::string Unescape(std::string_view text, char mark = '%');

/// The value of an environment variable; empty if it is not set.
std::string Variable(const char* name);

}  // namespace sheaf
