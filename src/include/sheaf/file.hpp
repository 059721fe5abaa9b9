#pragma once

#include <mpi.h>

#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <type_traits>
#include <typeinfo>

#include "sheaf/combine.hpp"
#include "sheaf/dataset.hpp"
#include "sheaf/options.hpp"
#include "sheaf/summary.hpp"

namespace sheaf {

class Session;

/// One ROOT file that any number of ranks and threads write.
///
/// Collective calls are made by one thread of every rank, in the same order, and have the same outcome on all.
/// If one rank fails so that it cannot tell the others, it prints the cause and ends the job. The file is NAME.partial
/// until Commit gives it its name. A forked child cannot use it, its datasets or its writers.
class File {
 public:
  /// Collective.
  static File Create(MPI_Comm comm, const std::string& path, const WriteOptions& options = {});
  /// For the threads of one process. Never calls MPI.
  static File Create(const std::string& path, const WriteOptions& options = {});

  File(File&& other) noexcept = default;
  File& operator=(File&& other) noexcept;
  /// Makes no collective call and publishes nothing. Without Commit or Abort before, it says so and, if other ranks
  /// would be left waiting, calls MPI_Abort: at once, or once an exception that is on its way could be printed.
  ~File();

  /// Collective. All ranks give equal models, unless the option `schemas` is "union". `name` may be "folder/name".
  Dataset AddDataset(const std::string& name, std::unique_ptr<ROOT::RNTupleModel> model);
  /// Collective. A dataset with the schema of `source`, to be filled with Writer::Copy.
  Dataset AddDataset(const std::string& name, const Source& source);

  /// Stores a copy of an object that has a dictionary, such as a histogram or a string. Any rank, any thread.
  /// Objects of one name are added up, unless `combine` says otherwise.
  template <typename T>
  void AddObject(const std::string& name, const T& object, Combine combine = Combine::kAdd) {
    static_assert(std::is_class_v<T>, "pass an object, not a pointer or a C string");
    if constexpr (std::is_polymorphic_v<T>) {
      AddObject(name, dynamic_cast<const void*>(&object), typeid(object), combine);
    } else {
      AddObject(name, &object, typeid(T), combine);
    }
  }
  void AddObject(const std::string& name, const void* object, const std::type_info& type,
                 Combine combine = Combine::kAdd);
  /// Makes a folder even if nothing is put into it, and gives it a title. The first title stays. Any rank, any thread.
  void AddFolder(const std::string& name, const std::string& title);

  /// Collective, once this rank's threads have stopped filling. Closes the writers that are still open, syncs, and
  /// publishes. Throws on every rank if anything failed on any, naming that rank and its cause.
  Summary Commit();
  /// Collective, once this rank's threads have stopped filling. Meets the other ranks' Commit, which then fails with
  /// `cause`. Writes out what the open writers hold and syncs, but publishes nothing. Returns the path of the
  /// unfinished file, or nothing if it held no entry and was removed. Does nothing more on a closed file.
  std::optional<std::string> Abort(const std::string& cause);
  /// Collective. Runs `fill`, then Commit. If `fill` throws, it calls Abort instead, so that no rank is left waiting,
  /// and throws the same again. If a file remains, a std::exception becomes an Error that also names it.
  Summary CommitAfter(const std::function<void()>& fill);

  /// Writes and syncs what this rank's writers hold. One that fills single entries follows at its next. Thread-safe.
  void Flush();
  /// Of what this rank has written so far, without the open clusters. Thread-safe.
  std::uint64_t GetBytesWritten() const;

  /// The error that Commit will report for this rank, if there is one yet: a chance to stop early. Thread-safe.
  std::optional<std::string> GetFailure() const;
  /// The options in force, with "auto" resolved.
  const WriteOptions& GetOptions() const;
  /// As read back from the file system.
  const Layout& GetLayout() const;

 private:
  friend class SharedFile;
  explicit File(std::shared_ptr<Session> session) : session_(std::move(session)) {}
  Session& Open() const;

  std::shared_ptr<Session> session_;
};

}  // namespace sheaf
