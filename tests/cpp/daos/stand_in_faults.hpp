// The stand-in's errors, injected faults and log. stand_in.hpp describes the variables that steer them.
#pragma once

#include "stand_in.hpp"

namespace stand_in {

struct ErrorText {
  int error;
  const char* name;
  const char* meaning;
};

ErrorText TextOf(int status);

std::string Variable(const char* name, const char* otherwise = "");

/// One call, as it is logged.
struct Call {
  const char* name = "";
  std::string dkey;
  std::string details;

  void Note(const char* key, std::uint64_t value) {
    details += ", \"" + std::string(key) + "\": " + std::to_string(value);
  }
  void Note(const char* key, const std::string& text) { details += ", \"" + std::string(key) + "\": \"" + text + "\""; }
};

/// In place of an error: the call gets no answer.
constexpr int kSilence = 1;

/// Throws if the call is to fail now. Calls take turns.
void InjectFault(const Call& call, bool isLaunch);

/// Returns the call's status.
int Log(Call& call, const Refusal& outcome);

}  // namespace stand_in
