# Stated in the paper's text. None of these was measured with sheaf.
schema_version: 1
source:
  authors: Lazzari Miotto, Lopez-Gomez
  title: "RNTuple: Towards First-Class Support for HPC data centers"
  part: Figure 2
system: DAOS 2.2 on InfiniBand, one client, over all page sizes
unit: speed-up over the baseline
values:
  - {label: "write, least", value: 4.4}
  - {label: "write, most", value: 9}
  - {label: "read, least", value: 3}
  - {label: "read, most", value: 10}
