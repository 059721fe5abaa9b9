#include "sheaf/file.hpp"

#include <TClass.h>

#include <ROOT/RNTupleModel.hxx>

#include "sheaf/base/format.hpp"
#include "sheaf/read/source_backend.hpp"
#include "sheaf/rootio/objects.hpp"
#include "sheaf/source.hpp"
#include "sheaf/write/session.hpp"
#include "sheaf/write/writer_core.hpp"

namespace sheaf {

File File::Create(MPI_Comm comm, const std::string& path, const WriteOptions& options) {
  Group group(comm);
  try {
    return File(std::make_shared<Session>(group, path, options));
  } catch (const Error&) {
    group.Free();  // Opening fails on all ranks together.
    throw;
  }
}

File File::Create(const std::string& path, const WriteOptions& options) {
  return File(std::make_shared<Session>(Group(), path, options));
}

File& File::operator=(File&& other) noexcept {
  const File replaced(std::exchange(session_, std::move(other.session_)));
  return *this;
}

File::~File() {
  if (session_) session_->Abandon();
}

Session& File::Open() const {
  if (!session_) throw UsageError("this File was moved from");
  return *session_;
}

Dataset File::AddDataset(const std::string& name, std::unique_ptr<ROOT::RNTupleModel> model) {
  auto state = std::make_shared<DatasetState>();
  state->declaration = Open().Declare(name, [&] {
    if (!model) throw UsageError(Format("the model of '{}' is null", name));
    // An expired model can be cloned but never unfrozen, so nobody can extend it through a pointer that they kept.
    model->Freeze();
    if (!model->IsExpired()) model->Expire();
    return rootio::MakeSchema(LeafName(name), *model, session_->GetFillSettings());
  });
  state->session = session_;
  state->model = std::move(model);
  return Dataset(std::move(state));
}

Dataset File::AddDataset(const std::string& name, const Source& source) {
  auto state = std::make_shared<DatasetState>();
  state->declaration =
      Open().Declare(name, [&] { return source.Backend().MakeSchema(LeafName(name), session_->GetFillSettings()); });
  state->session = session_;
  return Dataset(std::move(state));
}

void File::AddObject(const std::string& name, const void* object, const std::type_info& type) {
  CheckPath(name);
  if (object == nullptr) throw UsageError(Format("the object for '{}' is null", name));
  const TClass* known = TClass::GetClass(type);
  if (known == nullptr || !known->HasDictionary()) {
    throw UsageError(Format("the class of object '{}' has no dictionary", name));
  }
  for (const char* container : {"TTree", "TDirectory", "ROOT::RNTuple"}) {
    if (known->InheritsFrom(container)) {
      throw UsageError(Format("'{}' is a {}, whose data lies outside the object; it cannot be added", name, container));
    }
  }
  StoredObject stored;
  stored.path = name;
  stored.className = known->GetName();
  stored.title = rootio::TitleOf(object, *known);
  const Key key = MakeKey(stored.className, LeafName(name), stored.title);
  stored.payload = rootio::StreamObject(object, *known, key.headerSize, &stored.types);
  Open().AddObject(std::move(stored));
}

Summary File::Commit() { return Open().Commit(); }

std::optional<std::string> File::Abort(const std::string& cause) { return Open().Abort(cause); }

Summary File::CommitAfter(const std::function<void()>& fill) {
  try {
    fill();
  } catch (const std::exception& error) {
    if (const auto unfinished = Abort(Describe(error))) throw Error(WithRecoveryAdvice(error, *unfinished));
    throw;
  } catch (...) {
    Abort("an exception that is no std::exception");
    throw;
  }
  return Commit();
}

std::optional<std::string> File::GetFailure() const { return Open().GetFailure().Get(); }

const WriteOptions& File::GetOptions() const { return Open().GetOptions(); }

const Layout& File::GetLayout() const { return Open().GetLayout(); }

}  // namespace sheaf
