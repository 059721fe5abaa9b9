"""Stands in for Slurm's commands, in the forms of 22.05. tests/cluster has the tests on a real Slurm."""

import subprocess

from workflows.config.errors import SweepError

PARTITIONS = """\
PartitionName=debug Default=NO QoS=N/A MaxNodes=2 MaxTime=00:30:00 MinNodes=0 MaxCPUsPerNode=UNLIMITED
PartitionName=cpu Default=YES QoS=N/A MaxNodes=64 MaxTime=2-00:00:00 MinNodes=0 MaxCPUsPerNode=UNLIMITED
PartitionName=long Default=NO QoS=N/A MaxNodes=UNLIMITED MaxTime=UNLIMITED MinNodes=0 MaxCPUsPerNode=12
PartitionName=empty Default=NO QoS=N/A MaxNodes=UNLIMITED MaxTime=UNLIMITED MinNodes=0 MaxCPUsPerNode=UNLIMITED
"""
NODES = (
    "NodeName=a CoresPerSocket=8 CPUTot=16 Sockets=2 CoreSpecCount=1 ThreadsPerCore=2 Partitions=debug,long\n" * 6
    + "NodeName=b CoresPerSocket=64 CPUEfctv=256 CPUTot=256 AvailableFeatures=new,ib Sockets=2 Partitions=cpu\n" * 40
    + "NodeName=c CoresPerSocket=48 CPUEfctv=188 CPUTot=192 Sockets=2 Partitions=cpu Reason=was Sockets=1\n" * 40
)


class Answers(dict):
    """By a text in the command line. A value is what is printed, a function that makes it, or a complaint."""

    def __init__(self):
        self.calls = []
        self["show partition"], self["show node"] = PARTITIONS, NODES
        self["show config"] = "AccountingStorageEnforce = none\nClusterName = made-up"
        self["--mpi=list"] = "MPI plugin types are...\n\tpmix\n\tnone\n\tpmi2"
        self["sinfo"] = "cpu|70/10/0/80|(null)"
        self["sacct "] = SweepError("Slurm accounting storage is disabled")
        self["scancel"] = ""

    def run(self, *command, clusters=None):
        self.calls.append(line := " ".join(command))
        answer = next(value for key, value in reversed(self.items()) if key in line)
        if isinstance(answer, Exception):
            return subprocess.CompletedProcess(command, 1, "", str(answer))
        return subprocess.CompletedProcess(command, 0, answer(line) if callable(answer) else answer, "")

    def enforce(self, qos=(), user=None, accounts=()):
        """Each is a row of sacctmgr, or several."""
        self["show config"] = "AccountingStorageEnforce = associations,limits\nClusterName = made-up"
        self.tables = {"show qos": qos, "user= ": accounts, "show association": [user or {"Account": "mine"}]}
        self["sacctmgr"] = self.table

    def table(self, line):
        rows = next(rows for key, rows in self.tables.items() if key in line)
        columns = line.rpartition("format=")[2].split(",")
        return "\n".join("|".join(row.get(column, "") for column in columns) for row in rows)

    def show_job(self, state, reason="None", priority=100, partition="cpu", qos="normal", start="N/A"):
        fields = [state, priority, partition, "mine", qos, "cpu=8,mem=4G,node=2", "1:00:00", start, "", "", "(null)"]
        self["--jobs=7 --Format"] = "".join(f"{field};" for field in (*fields, reason))
