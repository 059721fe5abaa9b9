// What python/sheaf/shared.py calls. Keys travel as TaskKey::Encode gives them.
#include "sheaf/bindings/guard.hpp"
#include "sheaf/bindings/handle.hpp"
#include "sheaf/shared_file.hpp"

namespace sheaf::bindings {
namespace {

WriteOptions TaskOptions(const char* settingsFile, const char* const* settings, int count) {
  WriteOptions options;
  if (settingsFile != nullptr) options.Load(settingsFile);
  options.strategy = "auto";  // What a sweep recommends is for MPI.
  SetAll(options, settings, count);
  return options;
}

}  // namespace

// NOLINTBEGIN(readability-identifier-naming)
extern "C" {

const char* sheaf_shared_create(const char* path, bool resume, const char* identity, const char* settingsFile,
                                const char* const* settings, int count, const char** id) {
  return Guard([&] {
    WriteOptions options = TaskOptions(settingsFile, settings, count);
    options.resume = resume;
    options.identity = identity;
    Answer(SharedFile::Create(path, options).GetId(), id);
  });
}

const char* sheaf_shared_open(const char* path, const char* id, const char* settingsFile, const char* const* settings,
                              int count, Handle** shared) {
  return Guard([&] { *shared = Own(SharedFile::Open(path, TaskOptions(settingsFile, settings, count), id)); });
}

const char* sheaf_shared_task(const Handle* shared, const char* key, Handle** file) {
  return Guard([&] { *file = Own(Owned<SharedFile>(shared).Task(TaskKey::Decode(key))); });
}

const char* sheaf_shared_done(const Handle* shared, const char** keys) {
  return Guard([&] {
    std::string lines;
    for (const TaskKey& key : Owned<SharedFile>(shared).Done()) lines += key.Encode() + '\n';
    Answer(lines, keys);
  });
}

const char* sheaf_shared_commit(const Handle* shared, const char* const* keys, int count, bool allowMissing,
                                const char** summary) {
  return Guard([&] {
    std::vector<TaskKey> expected;
    for (const char* key : std::span(keys, count)) expected.push_back(TaskKey::Decode(key));
    Answer(SpellSummary(Owned<SharedFile>(shared).Commit(expected, allowMissing)), summary);
  });
}
}
// NOLINTEND(readability-identifier-naming)

}  // namespace sheaf::bindings
