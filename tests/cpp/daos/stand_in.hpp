// A stand-in for libdaos. It checks how it is called and keeps what it is given; its speed says nothing about DAOS.
//
// SHEAF_DAOS_STAND_IN_DIR names the folder with its state, which processes share:
//   POOL/CONTAINER/                    makes the pool and the container exist
//   POOL/targets                       how many targets the pool has, on half as many servers (default 8)
//   POOL/CONTAINER/rd_fac              the container's redundancy factor (default 0)
//   POOL/CONTAINER/read-only           if it exists, the container cannot be opened for writing
//   POOL/CONTAINER/read-only-for-owner if it exists, it can be opened for writing, but not written
//   POOL/CONTAINER/objects/HI.LO/HASH  one distribution key with its values
//
// SHEAF_DAOS_STAND_IN_LOG names a file that gets a line of JSON for each call. "broke" names a rule that it broke.
//
// SHEAF_DAOS_STAND_IN_FAULT makes calls fail, as in "call=daos_obj_update do=DER_NOSPACE after=3 times=1":
//   do=DER_...  the error, which arrives in the event if there is one; do=kill ends the process with SIGKILL
//   do=silence  the call never returns, or its event never completes, like one on a server that is down
//   after=N     spares the first N calls that match     times=N   spares all but N of the rest
//   rank=N      matches on this MPI rank only           dkey=TEXT matches the keys that contain TEXT
//   launch=1    returns the error at once, without launching the event
#pragma once

#include <daos.h>

#include <filesystem>
#include <map>
#include <string>
#include <vector>

namespace stand_in {

/// Thrown to end a call with an error. `rule` is set if the caller is at fault.
struct Refusal {
  int error = 0;
  const char* rule = nullptr;
};

inline void Require(bool condition, int error, const char* rule = nullptr) {
  if (!condition) throw Refusal{error, rule};
}

/// The whole of a small file as a number, or `otherwise`.
std::uint64_t ReadNumber(const std::filesystem::path& path, std::uint64_t otherwise);
/// Like DAOS's, the numbers that this hands out have gaps.
std::uint64_t AllocateNumbers(const std::filesystem::path& container, std::uint64_t count);

/// What an update or fetch was given. It is read when the call takes effect, not when it is made.
struct Transfer {
  daos_key_t* dkey = nullptr;
  unsigned count = 0;
  daos_iod_t* descriptors = nullptr;
  d_sg_list_t* lists = nullptr;
};

/// An object in its container's folder. Each method is atomic among processes, and may throw Refusal.
class StoredObject {
 public:
  StoredObject(std::filesystem::path container, daos_obj_id_t id);

  std::string Name() const { return folder_.filename(); }
  /// A key for people: a number, or text with '?' for what is not printable.
  std::string Show(const daos_key_t* key) const;

  void Update(const Transfer& transfer, bool mustBeNew) const;
  void Fetch(const Transfer& transfer) const;
  void Punch() const;
  void PunchDkey(const daos_key_t* dkey) const;
  void PunchAkey(const daos_key_t* dkey, const daos_key_t* akey) const;
  /// The keys under `dkey`, or the distribution keys if it is null, by their hashes.
  std::map<std::uint64_t, std::string> Keys(const daos_key_t* dkey) const;

 private:
  std::string CheckKey(const daos_key_t* key) const;
  void Check(const Transfer& transfer, bool isUpdate) const;
  std::filesystem::path FileOf(const std::string& dkey) const;

  std::filesystem::path container_;
  std::filesystem::path folder_;
  bool hasNumericKeys_;
};

}  // namespace stand_in
