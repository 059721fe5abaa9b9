#pragma once

#include "sheaf/remote/http_client.hpp"

namespace sheaf {

/// How to read an http:// or https:// URL, with the token, proxy certificate and authorities where the grid's tools
/// find them. They serve over TLS only. What no variable names is shown only to a server that refuses without it.
HttpSettings GridSettings(const std::string& url, const Patience& patience);

}  // namespace sheaf
