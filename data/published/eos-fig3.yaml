# Stated in the paper's text. None of these was measured with sheaf.
schema_version: 1
source:
  authors: Blomer, Peters et al.
  title: "ROOT RNTuple and EOS: The Next Generation of Event Data I/O"
  part: Figure 3
system: An ATLAS DAOD open data sample
unit: "% of the size as TTree"
values:
  - {label: RNTuple, value: 50, qualifier: about}
