# Each file is made from the records of the folder that it lies in, and only if they are newer.


wildcard_constraints:
    experiment="[^/]+",


rule figure:
    """One experiment's figure."""
    input:
        records=session.records,
    output:
        png="{outdir}/figures/{experiment}.png",
        pdf="{outdir}/figures/{experiment}.pdf",
    log:
        "{outdir}/logs/figure-{experiment}.log",
    localrule: True
    params:
        command=session.file_command("figure"),
    shell:
        "{params.command} 2>&1 | tee {log:q} >&2"


rule table:
    """One experiment's table."""
    input:
        records=session.records,
    output:
        csv="{outdir}/tables/{experiment}.csv",
    log:
        "{outdir}/logs/table-{experiment}.log",
    localrule: True
    params:
        command=session.file_command("table"),
    shell:
        "{params.command} 2>&1 | tee {log:q} >&2"


rule report:
    """The report, with the tables that span all experiments, and the recommendations."""
    input:
        parts=session.parts("figures/{}.png", "tables/{}.csv"),
    output:
        page="{outdir}/report.html",
        tables=["{outdir}/results.csv", "{outdir}/ceilings.csv", "{outdir}/status.csv", "{outdir}/claims.csv"],
    log:
        "{outdir}/logs/report.log",
    localrule: True
    params:
        command=session.file_command("report"),
    shell:
        "{params.command} 2>&1 | tee {log:q} >&2"


rule manuscript:
    """The paper of one result folder."""
    input:
        parts=session.parts("figures/{}.pdf"),
    output:
        pdf="{outdir}/paper.pdf",
    log:
        "{outdir}/logs/paper.log",
    localrule: True
    params:
        command=session.file_command("paper"),
    shell:
        "{params.command} 2>&1 | tee {log:q} >&2"


rule figures:
    """Redraws all of the above in one process, whatever their age. Needs no MPI or ROOT."""
    localrule: True
    params:
        command=session.command("figures"),
    shell:
        "{params.command}"


rule paper:
    """Builds OUTDIR/paper.pdf, also with further sites beside it. With no option, it takes the reference results."""
    localrule: True
    params:
        command=session.command("paper"),
    shell:
        "{params.command}"
