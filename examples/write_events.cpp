// Every rank fills its own events into one file: mpirun -n 4 example-write-events
#include <ROOT/RNTupleModel.hxx>
#include <iostream>
#include <sheaf/file.hpp>

namespace {

void WriteEvents() {
  auto model = ROOT::RNTupleModel::Create();
  model->MakeField<std::vector<float>>("pt");
  auto file = sheaf::File::Create(MPI_COMM_WORLD, "events.root");  // collective
  auto events = file.AddDataset("Events", std::move(model));       // collective
  auto writer = events.CreateWriter();                             // one per thread
  auto entry = writer.CreateEntry();
  auto pt = entry->GetPtr<std::vector<float>>("pt");
  for (int i = 0; i < 1000; ++i) {
    pt->assign(i % 4, 25.0F);
    writer.Fill(*entry);  // never waits for another rank to fill or commit
  }
  file.Commit();  // collective; the same outcome on every rank
}

}  // namespace

int main(int argc, char** argv) {
  int level = 0;
  MPI_Init_thread(&argc, &argv, MPI_THREAD_MULTIPLE, &level);
  int status = 0;
  try {
    WriteEvents();
  } catch (const sheaf::Error& error) {
    std::cerr << error.what() << '\n';
    status = 1;
  }
  MPI_Finalize();
  return status;
}
