#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "sheaf/error.hpp"
#include "sheaf/layout.hpp"

namespace sheaf {

/// A bool that can also be left at "auto", and then reads as false.
class AutoSwitch {
 public:
  AutoSwitch() = default;
  AutoSwitch(bool isOn) : isOn_(isOn) {}
  operator bool() const { return isOn_.value_or(false); }
  bool IsAuto() const { return !isOn_; }

 private:
  std::optional<bool> isOn_;
};

/// How a file is written. All ranks must give the same. `sheaf describe` lists the ranges.
struct WriteOptions {
  /// Who reserves and writes; `sheaf describe` lists the names.
  /// "auto" is "local" without a communicator, and with one whatever suits its thread level: usually "send-length".
  std::string strategy = "auto";
  /// For the strategy local. "none" writes outside any lock, "cluster" under one, "page" takes it for each page.
  std::string localLock = "none";
  /// Each extent is padded to a multiple of it. If not set, it follows the file system.
  std::optional<std::uint64_t> alignment;
  /// "auto" is off, unless the folder's settings say otherwise.
  AutoSwitch directIo;
  bool preallocate = false;
  /// Of each writer's staging buffer: the most that one system call writes.
  std::uint64_t bufferSize = std::uint64_t{4} << 20U;
  Striping striping;
  /// Has another thread reserve and write a cluster while the next is filled, and frees its page cache.
  bool writeBehind = true;
  /// The most that a writer's pages and buffers take, however many columns there are. Pages and clusters get shorter
  /// to fit. If not set, `clusterSize` bounds them.
  std::optional<std::uint64_t> memoryBudget;

  /// ROOT's number: 100 times the algorithm plus the level.
  std::uint32_t compression = 505;
  /// "stock" is ROOT's compression, and "adaptive" a faster way to write zstd. "auto" is "adaptive" for zstd.
  std::string codec = "auto";
  /// A cluster ends when it is expected to compress to this size.
  std::uint64_t clusterSize = std::uint64_t{128} << 20U;
  /// The most that a page holds before compression.
  std::uint64_t pageSize = std::uint64_t{1} << 20U;
  /// Stores equal pages of a cluster once.
  bool samePageMerging = true;

  /// Seconds between syncs while writing; 0 syncs after each cluster. If not set, only Commit and Abort sync.
  std::optional<double> syncInterval;
  /// Where lock-file puts its side file. If empty, beside the output, or in the working directory for a device.
  std::string lockDir;

  /// For object stores. "locality" maps cluster, column and page to object, dkey and akey; "page" gives each page an
  /// object of its own, and leaves nothing to coalesce or splice. "packed" lets neighbouring columns share a blob.
  /// "auto" is "locality" on DAOS, and "packed" elsewhere.
  std::string mapping = "auto";
  /// Sends the values that share object and dkey in one request.
  bool coalesce = true;
  /// Has all of a cluster's requests in flight together.
  bool vectorWrites = true;
  /// "persistent" keeps a queue with its connections from one call to the next, "per-call" does not.
  std::string queue = "persistent";
  /// Consecutive pages of a column are stored as one value of up to this size. 0 stores each alone.
  std::uint64_t spliceSize = std::uint64_t{1} << 20U;
  /// DAOS's class for the objects that hold pages, such as "SX" or "RP_2G1". If empty, the container's choice.
  std::string objectClass;

  /// The limits of a TFile key and of an MPI message. Lower them only to test what happens beyond.
  std::uint64_t maxKeySize = std::uint64_t{1} << 30U;
  std::uint64_t maxMessageSize = std::uint64_t{1} << 30U;

  /// Whether a File destroyed without Commit or Abort calls MPI_Abort. If not, the other ranks wait for ever.
  bool abortIfAbandoned = true;
  /// Takes each warning, on rank 0. If not set, warnings go to standard error.
  std::function<void(const std::string&)> onWarning;

  /// For a SharedFile: continues NAME.partial if there is one.
  bool resume = false;
  /// Any text that stands for the work, such as its inputs and cuts. Only a run with the same text can resume it.
  std::string identity;
  /// For sheaf's own use: the name and version of each input of a File that can be resumed.
  std::vector<std::pair<std::string, std::string>> inputs;
  /// "same" refuses writers whose fields differ. "union" keeps all fields, with zeros where a writer lacked one.
  std::string schemas = "same";
  /// Seconds after which a writer ends its open cluster, and the file is synced. If not set, never.
  std::optional<double> flushInterval = 600;

  /// For stores and servers, as in ReadOptions.
  std::optional<std::uint64_t> timeout;
  std::optional<std::uint64_t> retryTime;

  /// How many threads compress one writer's pages, its own included. If not set, the process's writers share those of
  /// ROOT's implicit multithreading, which is off unless the program turns it on.
  std::optional<std::uint64_t> sealThreads;

  /// How many writers each rank will have, which chooses among a folder's settings. If not set, as many as ROOT's
  /// implicit multithreading has threads, or one.
  std::optional<std::uint64_t> writersPerRank;

  /// For sheaf's own use.
  struct Origins {
    std::map<std::string, std::string> sources;     ///< By key: the file that gave the value, or "" for Set.
    std::map<std::string, std::string> passedOver;  ///< By key: why a tuned value was not taken.
    std::string tunedFile;                          ///< A file of tuned settings that Load has read, and its content.
    std::string tunedText;
  } origins;

  /// Sets an option by the key and text of a settings file or command line, as in Set("page_size", "64 KiB").
  void Set(std::string_view key, std::string_view text);
  /// Sets the options that a settings file names. Tuned settings, such as a sweep's recommended/TARGET.json, take the
  /// place of the folder's instead, and fill what is "auto" when the file is opened.
  void Load(const std::string& path);
  /// Throws UsageError, with the allowed range, if an option or a combination is invalid.
  void Check() const;
};

}  // namespace sheaf
