#pragma once

#include <map>
#include <string>

#include "sheaf/remote/http_exchange.hpp"

namespace sheaf {

/// What AWS's tools would use now: their variables, and then a profile of their two shared files. It asks no server.
class AwsProfile {
 public:
  /// Throws if a variable names a profile that the files lack.
  AwsProfile();

  std::string Region() const;
  /// Empty for Amazon's own.
  std::string Endpoint() const;
  std::string AuthorityFile() const;
  std::string MostAttempts() const;

  /// Without a user if there are none. Runs the profile's `credential_process`, if that is where they come from.
  HttpCredentials Keys() const;
  /// Whether they come from variables, which nobody can renew from outside.
  static bool HasFixedKeys();
  /// Where they come from, for messages.
  std::string KeysOrigin() const;

 private:
  /// The first of the variables that is set, or else the profile's `key`.
  std::string Find(std::initializer_list<const char*> variables, const std::string& key) const;
  std::string Value(const std::string& key) const { return Find({}, key); }
  HttpCredentials RunProcess() const;

  std::map<std::string, std::string> values_;  ///< First, as finding the name looks at it.
  std::string name_;
};

}  // namespace sheaf
