#include "stand_in_faults.hpp"

#include <fcntl.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <csignal>
#include <cstdio>
#include <cstdlib>
#include <sstream>
#include <utility>

namespace stand_in {
namespace {

constexpr std::array<ErrorText, 14> kErrors{{
    {kSilence, "silence", "no answer, ever"},
    {DER_NO_PERM, "DER_NO_PERM", "not allowed"},
    {DER_NO_HDL, "DER_NO_HDL", "no such handle"},
    {DER_INVAL, "DER_INVAL", "a wrong argument"},
    {DER_EXIST, "DER_EXIST", "it exists"},
    {DER_NONEXIST, "DER_NONEXIST", "it does not exist"},
    {DER_UNREACH, "DER_UNREACH", "out of reach"},
    {DER_NOSPACE, "DER_NOSPACE", "a target is full"},
    {DER_TIMEDOUT, "DER_TIMEDOUT", "no answer"},
    {DER_BUSY, "DER_BUSY", "still in use"},
    {DER_UNINIT, "DER_UNINIT", "not started"},
    {DER_IO, "DER_IO", "the storage failed"},
    {DER_KEY2BIG, "DER_KEY2BIG", "a key does not fit"},
    {DER_REC2BIG, "DER_REC2BIG", "a value does not fit"},
}};

std::string Rank() { return Variable("PMIX_RANK", "0"); }

struct Fault {
  std::string rule;
  std::uint64_t matches = 0;
};

// Never destroyed, because a caller's static objects may make calls later.
Fault& fault = *new Fault;

}  // namespace

ErrorText TextOf(int status) {
  const auto* found = std::ranges::find(kErrors, -status, &ErrorText::error);
  return found == kErrors.end() ? ErrorText{0, "DER_UNKNOWN", "unknown"} : *found;
}

std::string Variable(const char* name, const char* otherwise) {
  const char* value = std::getenv(name);
  return value != nullptr ? value : otherwise;
}

void InjectFault(const Call& call, bool isLaunch) {
  const std::string text = Variable("SHEAF_DAOS_STAND_IN_FAULT");
  if (text != std::exchange(fault.rule, text)) fault.matches = 0;
  if (text.empty()) return;
  std::map<std::string, std::string> rule{{"after", "0"}, {"times", "1000000000"}, {"rank", Rank()}};
  std::istringstream words(text);
  for (std::string word; words >> word;) rule[word.substr(0, word.find('='))] = word.substr(word.find('=') + 1);
  if (rule["call"] != call.name || rule["rank"] != Rank() || rule.contains("launch") != isLaunch ||
      call.dkey.find(rule["dkey"]) == std::string::npos) {
    return;
  }
  const std::uint64_t match = fault.matches++;
  const std::uint64_t spared = std::stoull(rule["after"]);
  if (match < spared || match - spared >= std::stoull(rule["times"])) return;
  if (rule["do"] == "kill") std::raise(SIGKILL);
  for (const ErrorText& error : kErrors) Require(rule["do"] != error.name, error.error);
  throw Refusal{DER_INVAL, "SHEAF_DAOS_STAND_IN_FAULT names a known error"};
}

int Log(Call& call, const Refusal& outcome) {
  if (outcome.rule != nullptr) call.Note("broke", outcome.rule);
  if (outcome.error != 0) call.Note("error", TextOf(-outcome.error).name);
  if (!call.dkey.empty()) call.Note("dkey", call.dkey);
  if (const std::string path = Variable("SHEAF_DAOS_STAND_IN_LOG"); !path.empty()) {
    const std::string line = R"({"rank": )" + Rank() + R"(, "call": ")" + call.name + "\"" + call.details + "}\n";
    const int fd = open(path.c_str(), O_WRONLY | O_CREAT | O_APPEND | O_CLOEXEC, 0644);
    if (write(fd, line.data(), line.size()) < 0) std::perror(path.c_str());
    close(fd);
  }
  return -outcome.error;
}

}  // namespace stand_in
