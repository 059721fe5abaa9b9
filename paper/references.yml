aggregation:
  type: article
  title: Aggregating Columnar Data on Cluster File Systems
  author: [Hahnfeld, Blomer, Kollegger]
threads:
  type: article
  title: Parallel Writing of Nested Data in Columnar Formats
  author: [Hahnfeld, Blomer, Kollegger]
daos:
  type: article
  title: "RNTuple: Towards First-Class Support for HPC data centers"
  author: [Lazzari Miotto, Lopez-Gomez]
eos:
  type: article
  title: "ROOT RNTuple and EOS: The Next Generation of Event Data I/O"
  author: [Blomer, Peters et al.]
cache:
  type: article
  title: A caching mechanism to exploit object store speed in High Energy Physics analysis
  author: [Padulano et al.]
