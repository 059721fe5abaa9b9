// What python/sheaf/writing.py and snapshot.py call. Several texts travel as the lines of one.
#include <TClass.h>

#include <ROOT/RNTupleModel.hxx>

#include "sheaf/base/format.hpp"
#include "sheaf/base/group.hpp"
#include "sheaf/batch.hpp"
#include "sheaf/bindings/fields.hpp"
#include "sheaf/bindings/guard.hpp"
#include "sheaf/bindings/handle.hpp"
#include "sheaf/file.hpp"
#include "sheaf/frame_writer.hpp"
#include "sheaf/rootio/live_object.hpp"
#include "sheaf/rootio/objects.hpp"
#include "sheaf/rootio/plugins.hpp"

namespace sheaf::bindings {

// NOLINTBEGIN(misc-use-internal-linkage): the exported functions take it.
struct ArrayEntry {
  const char* field;
  const char* type;
  const void* data;
  std::uint64_t size;
  bool holdsOffsets;
};
// NOLINTEND(misc-use-internal-linkage)

namespace {

Batch BatchOf(std::uint64_t entries, const ArrayEntry* arrays, int count) {
  Batch batch(entries);
  for (const ArrayEntry& array : std::span(arrays, count)) {
    batch.Add({array.field, array.holdsOffsets, array.type, array.data, array.size});
  }
  return batch;
}

}  // namespace

// NOLINTBEGIN(readability-identifier-naming)
extern "C" {

const char* sheaf_defer_interpreter() { return Guard(rootio::DeferInterpreter); }

const char* sheaf_release(const Handle* handle) {
  return Guard([&] { delete handle; });
}

/// `comm` is null, or points to a communicator's Fortran handle.
const char* sheaf_create(const char* path, const MPI_Fint* comm, const char* settingsFile, const char* const* settings,
                         int count, Handle** file) {
  return Guard([&] {
    WriteOptions options;
    const auto resolve = [&] {
      if (settingsFile != nullptr) options.Load(settingsFile);
      SetAll(options, settings, count);
    };
    if (comm == nullptr) {
      resolve();
      *file = Own(File::Create(path, options));
      return;
    }
    int isRunning = 0;
    MPI_Initialized(&isRunning);
    if (isRunning == 0) throw UsageError("MPI is not running, or mpi4py uses another MPI than sheaf");
    // A settings file may be missing on one node only.
    WithGroup(MPI_Comm_f2c(*comm), [&](const Group& group) {
      group.Together(resolve);
      return 0;
    });
    *file = Own(File::Create(MPI_Comm_f2c(*comm), path, options));
  });
}

const char* sheaf_add_dataset(const Handle* file, const char* name, const char* description, const FieldEntry* fields,
                              int count, Handle** dataset) {
  return Guard([&] {
    auto model = ModelOf(fields, count);
    model->SetDescription(description);
    *dataset = Own(Owned<File>(file).AddDataset(name, std::move(model)));
  });
}

const char* sheaf_with_fields(const Handle* dataset, const FieldEntry* fields, int count, Handle** variant) {
  return Guard([&] { *variant = Own(Owned<Dataset>(dataset).WithFields(ModelOf(fields, count))); });
}

const char* sheaf_add_object(const Handle* file, const char* name, const void* object, const char* className,
                             bool isOnce) {
  return Guard([&] {
    rootio::Initialize();
    const TClass* type = TClass::GetClass(className);
    if (type == nullptr || type->GetTypeInfo() == nullptr) {
      throw UsageError(Format("the class of object '{}' has no dictionary", name));
    }
    Owned<File>(file).AddObject(name, object, *type->GetTypeInfo(), isOnce ? Combine::kOnce : Combine::kAdd);
  });
}

/// `payload` is what ROOT streams for an object of the class. It must refer to nothing by its place in a key.
const char* sheaf_add_streamed(const Handle* file, const char* name, const char* className, const char* payload,
                               std::uint64_t size, bool isOnce) {
  return Guard([&] {
    const auto object = rootio::LiveObject::Read(className, {payload, size}, 0);
    if (!object) throw UsageError(Format("the class of object '{}' has no dictionary", name));
    Owned<File>(file).AddObject(name, object->Get(), *object->Type().GetTypeInfo(),
                                isOnce ? Combine::kOnce : Combine::kAdd);
  });
}

const char* sheaf_create_writer(const Handle* dataset, Handle** writer) {
  return Guard([&] { *writer = Own(Owned<Dataset>(dataset).CreateWriter()); });
}

const char* sheaf_set_order_key(const Handle* writer, std::uint64_t major, std::uint64_t minor) {
  return Guard([&] { Owned<Writer>(writer).SetOrderKey({.major = major, .minor = minor}); });
}

const char* sheaf_fill_batch(const Handle* writer, std::uint64_t entries, const ArrayEntry* arrays, int count) {
  return Guard([&] {
    Owned<Writer>(writer).FillBatch(BatchOf(entries, arrays, count));
    Owned<Writer>(writer).ThrowIfFailed();
  });
}

const char* sheaf_create_attribute_writer(const Handle* writer, const char* name, const FieldEntry* fields, int count,
                                          Handle** attributes) {
  return Guard([&] { *attributes = Own(Owned<Writer>(writer).CreateAttributeWriter(name, *ModelOf(fields, count))); });
}

/// For the last so many entries of `writer`.
const char* sheaf_fill_attributes(const Handle* attributes, const Handle* writer, std::uint64_t entries,
                                  const ArrayEntry* arrays, int count) {
  return Guard([&] {
    const std::uint64_t last = Owned<Writer>(writer).GetEntries();
    Owned<AttributeWriter>(attributes).FillBatch(BatchOf(1, arrays, count), last - entries, last);
  });
}

const char* sheaf_close_writer(const Handle* writer) {
  return Guard([&] { Owned<Writer>(writer).Close(); });
}

const char* sheaf_flush(const Handle* file) {
  return Guard([&] { Owned<File>(file).Flush(); });
}

const char* sheaf_bytes_written(const Handle* file, std::uint64_t* bytes) {
  return Guard([&] { *bytes = Owned<File>(file).GetBytesWritten(); });
}

const char* sheaf_takes_late_fields(const Handle* file, bool* takes) {
  return Guard([&] { *takes = Owned<File>(file).GetOptions().schemas == "union"; });
}

const char* sheaf_commit(const Handle* file, const char** summary) {
  return Guard([&] { Answer(SpellSummary(Owned<File>(file).Commit()), summary); });
}

const char* sheaf_abort(const Handle* file, const char* cause, const char** unfinished) {
  return Guard([&] { Answer(Owned<File>(file).Abort(cause).value_or(""), unfinished); });
}

/// With `commits`, the action shares the file, and commits it after the loop.
const char* sheaf_book_snapshot(const Handle* file, const char* name, const char* const* columns, int count,
                                int variations, bool commits, void* node, void* result) {
  rootio::ThrowStandardErrors();
  return Guard([&] {
    FrameWriter::Request request{
        .dataset = name, .columns = {columns, columns + count}, .variations = static_cast<Variations>(variations)};
    if (commits) {
      request.afterLoop = [shared = *file](bool isComplete) {
        if (isComplete) {
          Owned<File>(&shared).Commit();
        } else {
          Owned<File>(&shared).Abort("the event loop has failed");
        }
      };
    }
    FrameWriter::Book(node, Owned<File>(file), request, result);
  });
}
}
// NOLINTEND(readability-identifier-naming)

}  // namespace sheaf::bindings
