#include "sheaf/file.hpp"

#include <TClass.h>

#include <ROOT/RNTupleModel.hxx>

#include "sheaf/base/format.hpp"
#include "sheaf/read/source_backend.hpp"
#include "sheaf/source.hpp"
#include "sheaf/write/session.hpp"
#include "sheaf/write/writer_core.hpp"

namespace sheaf {
namespace {

/// Collective. Whatever can fail on one rank does so inside the session's call, where the others hear of it.
template <typename MakeSchema>
std::shared_ptr<DatasetState> Declare(const std::shared_ptr<Session>& session, const std::string& name,
                                      const MakeSchema& makeSchema) {
  std::shared_ptr<DatasetState> state;
  const auto prepare = [&] { return makeSchema(*(state = std::make_shared<DatasetState>())); };
  Declaration declaration = session->Declare(name, std::cref(prepare));
  state->declaration = std::move(declaration);
  state->session = session;
  return state;
}

}  // namespace

File File::Create(MPI_Comm comm, const std::string& path, const WriteOptions& options) {
  Group group(comm);
  std::shared_ptr<Session> session;
  try {
    session = group.SeeThrough([&] { return MakeAtHome<Session>(group, path, options); });
  } catch (...) {
    group.Free();
    throw;
  }
  session->Start();
  return File(std::move(session));
}

File File::Create(const std::string& path, const WriteOptions& options) {
  auto session = MakeAtHome<Session>(Group(), path, options);
  session->Start();
  return File(std::move(session));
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
  const auto makeSchema = [&](DatasetState& state) {
    if (!model) throw UsageError(Format("the model of '{}' is null", name));
    // An expired model can be cloned but never unfrozen, so nobody can extend it through a pointer that they kept.
    model->Freeze();
    if (!model->IsExpired()) model->Expire();
    state.model = std::move(model);
    return rootio::MakeSchema(LeafName(name), *state.model, session_->GetFillSettings());
  };
  Open();
  return Dataset(Declare(session_, name, makeSchema));
}

Dataset File::AddDataset(const std::string& name, const Source& source) {
  const auto makeSchema = [&](DatasetState& /*state*/) {
    return source.Backend().MakeSchema(LeafName(name), session_->GetFillSettings());
  };
  Open();
  return Dataset(Declare(session_, name, makeSchema));
}

void File::AddObject(const std::string& name, const void* object, const std::type_info& type, Combine combine) {
  Session& session = Open();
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
  session.AddObject(name, object, *known, combine);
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

std::optional<std::string> File::GetFailure() const { return Open().GetFailure().Get(); }

const WriteOptions& File::GetOptions() const { return Open().GetOptions(); }

const Layout& File::GetLayout() const { return Open().GetLayout(); }

}  // namespace sheaf
