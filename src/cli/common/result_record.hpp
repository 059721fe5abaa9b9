#pragma once

#include <nlohmann/json.hpp>
#include <string>
#include <vector>

#include "cli/common/job.hpp"
#include "sheaf/layout.hpp"
#include "sheaf/settings/option.hpp"
#include "workloads/common/write_job.hpp"

namespace sheaf::cli {

using Json = nlohmann::ordered_json;

/// A hash of the sources of the library and the command.
extern const char* const kBuildId;

/// What --json writes. All calls are collective.
class ResultRecord {
 public:
  /// Fails now, not after the work, if `path` cannot be written or is one of `dataFiles`. An empty path asks for none.
  ResultRecord(Job& job, std::string command, std::string path, const std::vector<std::string>& dataFiles);

  /// Writes `fields` and what every record has. The file appears whole or not at all.
  void Write(const Json& fields) const;
  /// The same for a document that says nothing of this run.
  void WriteAlone(const Json& document) const;
  /// Prints a line about a finished write, and writes its record.
  void Report(const workloads::WriteResult& result, int threads, const Json& moreSettings = Json::object(),
              const Json& moreFields = Json::object()) const;

 private:
  Job* job_;
  std::string command_;
  std::string path_;
};

template <typename T>
Json OrNull(const std::optional<T>& value) {
  return value ? Json(*value) : Json();
}

Json ToJson(const Summary& summary, double seconds);
Json ToJson(const Layout& layout);
Json ToJson(const settings::Value& value);
/// The value of each, by its key.
Json ToJson(const std::vector<settings::Option>& options);

}  // namespace sheaf::cli
