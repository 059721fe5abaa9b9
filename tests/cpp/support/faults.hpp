#pragma once

#include <string>

/// A stand-in for failing storage: wraps pread, pwrite(v), fsync, close, fallocate, rename, the locks of fcntl
/// ("lock"), the waits of sync_file_range ("wait"), ftruncate, fchmod, unlink and unlinkat ("unlink").
///
/// A rule is "CALL ACTION SKIP SUFFIX": after SKIP such calls on files whose path ends in SUFFIX, do ACTION in all
/// later ones. A SUFFIX that starts with * may stand anywhere in the path. ACTION is an errno number, or
///   stale  read as from an empty file until fstat is called, as CephFS's kernel client may
///   flaky  fail every other call with EINTR, and write only a part in the rest
///   kill   write half, then die of SIGKILL
///   stop   raise SIGSTOP once
///   term   raise SIGTERM once
///   sigN   raise signal number N once
///   mute   succeed without doing anything
///   hold   wait until the rule is changed
///   slow   take 5 ms longer to write
///   drop   claim to have written everything, and write nothing
///   flip   write with one wrong bit in every 4 KiB
///   local  let locks hold only among processes with the same host name, on all files
/// A preloaded process takes its rule from SHEAF_FAULT, if SHEAF_FAULT_RANK is unset or its rank. SHEAF_FAULT_LOG names
/// a file that gets a line "RANK CALL OFFSET LENGTH DIRECT CONCURRENT PATH" for each call but close and pread. With a *
/// it gets all calls, on the files of that SUFFIX only.
namespace faults {

/// An empty rule ends the fault.
void Set(const std::string& rule);
/// How often the rule has struck since it was set.
int Strikes();

}  // namespace faults
