#include "workloads/generate/generate.hpp"

#include <ROOT/REntry.hxx>
#include <ROOT/RNTupleModel.hxx>

namespace sheaf::workloads {
namespace {

std::unique_ptr<ROOT::RNTupleModel> MakeModel(const StandIn& events) {
  auto model = ROOT::RNTupleModel::CreateBare();
  for (const StandIn::Column& column : events.Columns()) {
    const auto add = [&]<typename T>(T* /*values*/) {
      if (column.collection.size == nullptr) {
        model->AddField(std::make_unique<ROOT::RField<T>>(column.name));
      } else {
        model->AddField(std::make_unique<ROOT::RField<std::vector<T>>>(column.name));
      }
    };
    std::visit(add, column.values);
  }
  return model;
}

void FillShare(const GenerateJob& job, Writer& writer, Worker& worker) {
  const auto events = job.makeEvents();
  const auto entry = writer.CreateEntry();
  std::vector<std::function<void()>> transfers;
  for (const StandIn::Column& column : events->Columns()) {
    const auto bind = [&]<typename T>(T* values) {
      if (const std::uint32_t* size = column.collection.size) {
        auto* items = static_cast<std::vector<T>*>(entry->GetPtr<void>(column.name).get());
        transfers.emplace_back([=] { items->assign(values, values + *size); });
      } else {
        entry->BindRawPtr<void>(column.name, values);
      }
    };
    std::visit(bind, column.values);
  }
  const auto [first, last] = worker.Share(job.entries);
  writer.SetOrderKey({.major = first});
  events->DrawRange(job.seed, first, last, worker, [&] {
    for (const auto& transfer : transfers) transfer();
    writer.Fill(*entry);
  });
}

}  // namespace

WriteResult Generate(const Team& team, const GenerateJob& job) {
  const auto fill = [&](File& file) {
    const auto events = job.makeEvents();
    const Dataset dataset = file.AddDataset(events->Dataset(), MakeModel(*events));
    const auto work = [&](Worker& worker) {
      Writer writer = dataset.CreateWriter();
      FillShare(job, writer, worker);
    };
    team.Run(job.entries, work, [&] { return file.GetFailure(); });
  };
  return TimeWrite(team.group, [&] { return WriteFile(team.group, job.output, job.options, fill); });
}

}  // namespace sheaf::workloads
