#include "sheaf/file.hpp"

#include <TClass.h>
#include <TNamed.h>

#include <ROOT/RNTupleModel.hxx>

#include "sheaf/base/format.hpp"
#include "sheaf/read/source_backend.hpp"
#include "sheaf/rootio/objects.hpp"
#include "sheaf/source.hpp"
#include "sheaf/write/session.hpp"
#include "sheaf/write/writer_core.hpp"

namespace sheaf {
namespace {

Schema SchemaOf(const std::string& name, std::unique_ptr<ROOT::RNTupleModel>& model, DatasetState& state) {
  if (!model) throw UsageError(Format("the model of '{}' is null", name));
  // An expired model can be cloned but never unfrozen, so nobody can extend it through a pointer that they kept.
  model->Freeze();
  if (!model->IsExpired()) model->Expire();
  state.model = std::move(model);
  return rootio::MakeSchema(LeafName(name), *state.model, state.session->GetFillSettings());
}

Schema SchemaOf(const std::string& name, const Source& source, const DatasetState& state) {
  return source.Backend().MakeCopySchema(LeafName(name), state.session->GetFillSettings());
}

/// Collective. Whatever can fail on one rank does so inside the session's call, where the others hear of it.
template <typename Fields>
std::shared_ptr<DatasetState> Declare(const std::shared_ptr<Session>& session, const std::string& name,
                                      Fields& fields) {
  std::shared_ptr<DatasetState> state;
  const auto prepare = [&] { return SchemaOf(name, fields, *(state = std::make_shared<DatasetState>(session))); };
  Declaration declaration = session->Declare(name, std::cref(prepare));
  state->declaration = std::move(declaration);
  return state;
}

template <typename Fields>
std::shared_ptr<DatasetState> DeclareVariant(const DatasetState& dataset, Fields& fields) {
  dataset.session->RequireHome();
  const std::string& name = dataset.declaration.name;
  auto state = std::make_shared<DatasetState>(dataset.session);
  state->declaration = dataset.session->DeclareVariant(name, SchemaOf(name, fields, *state));
  return state;
}

}  // namespace

std::shared_ptr<Session> StartSession(Group group, const std::string& path, const WriteOptions& options,
                                      const OpenDestination& open) {
  std::shared_ptr<Session> session;
  try {
    session = group.SeeThrough([&] { return MakeAtHome<Session>(group, path, options, open); });
  } catch (...) {
    group.Free();
    throw;
  }
  session->Start();
  return session;
}

File File::Create(MPI_Comm comm, const std::string& path, const WriteOptions& options) {
  return File(StartSession(Group(comm), path, options));
}

File File::Create(const std::string& path, const WriteOptions& options) {
  return File(StartSession(Group(), path, options));
}

File& File::operator=(File&& other) noexcept {
  const File replaced(std::exchange(session_, std::move(other.session_)));
  return *this;
}

File::~File() {
  if (session_ && session_->IsAtHome()) session_->Abandon();
}

Session& File::Open() const {
  if (!session_) throw UsageError("this File was moved from");
  session_->RequireHome();
  return *session_;
}

Dataset File::AddDataset(const std::string& name, std::unique_ptr<ROOT::RNTupleModel> model) {
  Open();
  return Dataset(Declare(session_, name, model));
}

Dataset File::AddDataset(const std::string& name, const Source& source) {
  Open();
  return Dataset(Declare(session_, name, source));
}

Dataset Dataset::WithFields(std::unique_ptr<ROOT::RNTupleModel> model) const {
  return Dataset(DeclareVariant(*state_, model));
}

Dataset Dataset::WithFields(const Source& source) const { return Dataset(DeclareVariant(*state_, source)); }

void File::AddObject(const std::string& name, const void* object, const std::type_info& type, Combine combine) {
  Session& session = Open();
  CheckPath(name);
  if (object == nullptr) throw UsageError(Format("the object for '{}' is null", name));
  rootio::Initialize();
  if (type == typeid(StoredObject)) {
    session.AddObject(*static_cast<const StoredObject*>(object), combine);
    return;
  }
  const TClass* known = TClass::GetClass(type);
  if (known == nullptr || !known->HasDictionary()) {
    throw UsageError(Format("the class of object '{}' has no dictionary", name));
  }
  for (const char* container : {"TTree", "TDirectory", "ROOT::RNTuple"}) {
    if (known->InheritsFrom(container)) {
      throw UsageError(Format("'{}' is a {}, whose data lies outside the object; it cannot be added", name, container));
    }
  }
  session.AddObject(name, object, *known, combine);
}

void File::AddFolder(const std::string& name, const std::string& title) {
  CheckPath(name);
  rootio::Initialize();
  const TNamed folder(name.c_str(), title.c_str());
  Open().AddObject(name + "/", &folder, *TNamed::Class(), Combine::kOnce);
}

Summary File::Commit() { return Open().Commit(); }

std::optional<std::string> File::Abort(const std::string& cause) { return Open().Abort(cause); }

Summary File::CommitAfter(const std::function<void()>& fill) {
  try {
    fill();
  } catch (const std::exception& error) {
    if (!session_ || !session_->IsAtHome()) throw;
    if (const auto unfinished = Abort(Describe(error))) throw Agreed<Error>(WithRecoveryAdvice(error, *unfinished));
    throw;
  } catch (...) {
    Abort("an exception that is no std::exception");
    throw;
  }
  return Commit();
}

void File::Flush() { Open().Flush(); }

std::uint64_t File::GetBytesWritten() const { return Open().BytesWritten(); }

std::optional<std::string> File::GetFailure() const { return Open().GetFailure().Get(); }

const WriteOptions& File::GetOptions() const { return Open().GetOptions(); }

const Layout& File::GetLayout() const { return Open().GetLayout(); }

}  // namespace sheaf
