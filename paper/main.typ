// Build it with `snakemake paper`. No result is written here: all come from results.typ.
#import "results.typ": *

#let name = [sheaf: Writing One RNTuple from Many Processes, \ and Measuring What the Storage Wants]
#set document(title: "sheaf: Writing One RNTuple from Many Processes", date: none)
#set page(paper: "a4", margin: (x: 1.9cm, y: 2cm), numbering: "1")
#set text(size: 10.5pt, lang: "en")
#set par(justify: true)
#set heading(numbering: "1.1")
#show heading: set block(above: 1.4em, below: 0.8em)
#show figure: set block(spacing: 1.4em)
#show figure.caption: it => align(left, text(size: 8.5pt, it))
#show figure.where(kind: table): set figure.caption(position: top)
#show figure.where(kind: table): set block(breakable: true)
#show figure.caption: it => block(sticky: it.kind == table, it)

#align(center)[
  #text(size: 17pt, weight: "bold", name)

  The sheaf project
]

#pad(x: 1.2cm, y: 0.3cm)[
  *Abstract.* sheaf is a library with which any number of MPI ranks and threads write one RNTuple, to a file system or
  an object store, and a harness that measures which of its settings suit a site. The harness repeats the experiments
  of five papers and tests their claims. This manuscript is built from its records.
  #for site in sites.filter(site => site.caveat == "") [
    The site #site-name(site), with #counted(site.nodes, "node") of #counted(site.cores, "core"), ran
    #measured-count(site) of the papers' experiments at the #site.scale scale,
    #site.with_stand_ins.filter(is-reproduction).len() of them with a stand-in for nodes, storage, program or data.
    #if site.description != "" [(#site.description)] #tally(site)
  ]
  #let with-caveat = sites.filter(site => site.caveat != "")
  #if with-caveat.len() > 0 [
    The records of #listed(with-caveat.map(site-name)) show only that experiments run there, and test no claim.
  ]
  A claim about hardware or a scale that a site lacks is not testable there, whatever a stand-in shows.
]

= Introduction

RNTuple is ROOT's columnar format for the events of particle physics. Its writer serves the threads of one process
@threads. On a supercomputer the writers are processes on many nodes, and the usual remedy is a file for each, merged
afterwards. A prototype has shown that ranks can share one file instead, if they agree on where each cluster of entries
goes @aggregation. Other work has stored RNTuple in the DAOS object store @daos, read it at scale through XRootD @eos,
and cached it near the analysis @cache.

Each of these results holds for the system on which it was measured. A computing centre needs a writer that it can
trust with data, and an answer for its own storage. sheaf is meant to give both.

= Design

*Writing.* Each thread fills entries, and seals them into compressed and checksummed pages. A cluster of pages is laid
out before it has a place, so all that writers must share is the next free offset. A strategy decides who hands it out
and who writes (@strategies). Clusters are padded to the alignment that the storage wants, and may bypass the page cache.
One collective commit gathers the page lists, writes the footer, syncs, and gives the file its name. The result is an
ordinary ROOT file.

#figure(
  kind: table,
  caption: [The strategies.],
  plain-table(
    (auto, 1fr, 1fr, auto),
    ([Strategy], [The offset comes from], [Pages are written by], [Page lists travel]),
    ..strategy-rows,
  ),
) <strategies>

*Failure.* Every cluster carries a record that describes it. If a job dies, a scan finds the whole clusters, and the
code that commits builds a valid file from them. An error on one rank is reported on all, and a file that was not
committed never looks complete.

*Stores and caches.* In an object store, the pages of a column and cluster are grouped, and small ones are spliced into
larger values. A reader sees the dataset as a virtual file. ROOT's own readers thus work on stores, servers and files
alike, through a page cache or a journal cache that many jobs can fill at once.

= Method

An experiment names a workload and the axes to sweep, and knows no site. A site names its launcher, nodes and storage.
The harness fits one to the other, and says of each point that does not fit why it cannot run. Points run one at a
time, in shuffled rounds. A write is timed from before the file is opened until it is synced and published, and is then
verified. A read is compared with a digest or histogram of its input, and counts as cold only if the eviction from the
page cache is confirmed. The papers' experiments use ROOT's own filling and compression; sheaf's faster paths appear in
@adds only.

Each claim is a range for ratios of measurements. It is _reproduced_ if the #method.confidence % interval of each ratio
lies inside the range, _contradicted_ if one lies outside after correction for their number, and _inconclusive_
otherwise. "Close" means within #method.close %, "far" a factor of #method.far, and "linear" an efficiency of
#method.linear %. A claim is _not testable_ if the site lacks the storage, the data or the number of nodes or cores that
it is about. @sites describes the #if sites.len() == 1 [site] else [sites].

#figure(kind: table, caption: [Where the records come from.], site-table) <sites>

= The published claims <claims>

#for site in sites [#tally(site) ]
A claim gets a verdict for each storage that it was examined on. A verdict speaks of that site, not of the
machine in the paper. @figures has the measurements, including those that
decide nothing.

#figure(kind: table, caption: [The papers' claims, in our words.], claims-table())

= What sheaf adds <adds>

*Adaptive sealing.* RNTuple splits numbers into byte planes, and ROOT then searches each whole page for repeats. sheaf
looks at the start of each plane, and stores it raw, entropy-coded or searched, whichever saves most for its work. The
choice depends on the data alone, and the pages are standard zstd, which any reader opens.

*Filling and writing.* A batch of columnar arrays is split into planes without a call for each entry. A cluster is
written while the next is filled, within one memory budget. @targets sets these paths against ROOT's parallel writer and
against fio.

#figure(kind: table, caption: [sheaf's own targets, judged like the claims.], claims-table(own: true)) <targets>

*Recommendations.* For each storage, the harness ranks the settings that it measured in the same case, and writes those
that win significantly to a file that the library loads. @advice also counts the settings that a test cannot tell from the fastest, and
those that are slower.

#figure(kind: table, caption: [The settings that win, and the fastest rate.], advice-table) <advice>

#figures-of(none)

= Limits

The records describe the #if sites.len() == 1 [site] else [sites] of @sites and nothing else. The published values
beside the figures come from other machines, and are shown apart for that reason.
#for site in sites [
  #if site.stand_ins.len() > 0 [On #site-name(site), #listed(site.stand_ins).]
  #if site.single_runs > 0 [
    #counted(site.single_runs, "experiment") on #site-name(site) ran each point once, which gives no interval.
  ]
  #if "smoke" in site.scale [The smoke scale of #site-name(site) only shows that the sweep runs.]
]
Generated inputs imitate the columns and the selectivity of the real data, not its physics; each figure names its
input. Below the paper scale, volumes and clusters are shrunk, so fixed costs weigh more than in production. @gaps lists
what was planned and not measured.

#figure(kind: table, caption: [Experiments that are not measured in full.], gaps-table) <gaps>

#bibliography("references.yml", title: [References])

#counter(heading).update(0)
#set heading(numbering: "A.1", supplement: [Appendix])
= The papers' experiments, repeated <figures>

#if sites.len() > 1 [
  A further site's figure is shown where it reaches a number of nodes or a storage that the earlier ones do not.
]

== Many ranks, one file @aggregation
#figures-of("aggregation")

== Many threads, one file @threads
#figures-of("threads")

== Object stores @daos
#figures-of("daos")

== Reading through XRootD @eos
#figures-of("eos")

== Caching @cache
#figures-of("cache")
