rule plan:
    """Lists points, jobs, bytes, scratch space, node-hours and commands, also in OUTDIR/plan.txt."""
    localrule: True
    params:
        command=session.command("plan"),
    shell:
        "{params.command}"


rule preflight:
    """Checks the launcher and every target at each node count, and measures nothing."""
    input:
        jobs=session.checks,
    localrule: True


rule tune:
    """Searches for the best settings within the budget, and confirms them against the defaults."""
    input:
        jobs=session.tunings,
    localrule: True
    params:
        command=session.concluding("conclude-tuning"),
    shell:
        "{params.command}"


rule status:
    """Tells the progress, the node-hours used and the expected end."""
    localrule: True
    params:
        command=session.command("status"),
    shell:
        "{params.command}"


rule clean:
    """Removes the inputs, outputs and caches that an interrupted sweep left on the targets. Records stay."""
    localrule: True
    params:
        command=session.command("clean"),
    shell:
        "{params.command}"


rule job:
    """One allocation. It writes a record per repeat and a log per point into the result folder."""
    input:
        predecessor=session.predecessor,
    output:
        marker=temp(MARKER),
    log:
        session.log,
    wildcard_constraints:
        job="(?!check-)[^/]+",
    retries: 2
    resources:
        nodes=session.resource("nodes"),
        tasks=session.resource("tasks"),
        cpus_per_task=session.resource("cpus_per_task"),
        runtime=session.resource("runtime"),
        mem_mb=session.resource("mem_mb"),
        mpi=session.resource("mpi"),
        slurm_partition=session.resource("slurm_partition"),
        slurm_account=session.resource("slurm_account"),
        qos=session.resource("qos"),
        constraint=session.resource("constraint"),
        slurm_extra=session.resource("slurm_extra"),
    params:
        command=session.job_command,
    shell:
        "exec {params.command}"


use rule job as check with:
    wildcard_constraints:
        job="check-[^/]+",
    retries: 0
