# Stated in the paper's text. None of these was measured with sheaf.
schema_version: 1
source:
  authors: Blomer, Peters et al.
  title: "ROOT RNTuple and EOS: The Next Generation of Event Data I/O"
  part: Figure 13
system: Up to 70 nodes of 64 workers
unit: speed-up
values:
  - {label: journal cache on CephFS, value: 18}
  - {label: the smaller EOS instance, value: 28}
  - {label: the larger EOS instance, value: 40}
